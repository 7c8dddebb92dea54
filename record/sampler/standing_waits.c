#include "record/sampler/standing_waits.h"

#include "common/machine/table.h"
#include "common/text.h"
#include "record/system/files.h"
#include "record/system/maps.h"
#include "record/targets/processes.h"

/* For the registers that are not known. Zero would pass for the end of the stack. */
enum { UNKNOWN_REGISTER = 0xbad0 };
enum { ROOM_BESIDE_STACK = 2048 };

static void index_function(void *context, uint64_t address, const char *name)
{
    struct standing_waits *waits = context;
    uint64_t distance = address - waits->kernel->start;

    if (distance < NO_ID)
        hash_index_add(&waits->functions, hash_bytes(name, strlen(name)), (size_t)distance);
}

void standing_waits_init(struct standing_waits *waits, const struct kernel_image *kernel,
                         const struct attr *attr)
{
    *waits = (struct standing_waits){.kernel = kernel, .attr = attr};
    name_table_visit(&kernel->functions, index_function, waits);
}

void standing_waits_deinit(struct standing_waits *waits)
{
    hash_index_deinit(&waits->functions);
    buffer_deinit(&waits->chain);
    buffer_deinit(&waits->stack);
}

/* 0 if there is none of that name. */
static uint64_t find_function(const struct standing_waits *waits, struct span name, uint64_t offset)
{
    struct hash_probe probe = hash_index_probe(&waits->functions, hash_bytes(name.data, name.size));
    char found[TABLE_NAME_SIZE];

    while (hash_index_next(&waits->functions, &probe)) {
        uint64_t start = waits->kernel->start + probe.id;
        struct function function = name_table_find(&waits->kernel->functions, start, found);
        if (function.name && text_equals(name, function.name) && offset <= function.end - start)
            return start;
    }
    return 0;
}

static void add_kernel_frame(struct standing_waits *waits, struct span name, uint64_t offset)
{
    uint64_t start = find_function(waits, name, offset);

    if (start && waits->chain.size == 0)
        buffer_put_u64(&waits->chain, CONTEXT_KERNEL);
    if (start)
        buffer_put_u64(&waits->chain, start + offset);
}

/* Lines of "[<0>] NAME+0xOFFSET/0xSIZE", for root alone and not on 32-bit ARM. Else there is the
 * name of the innermost function. Returns that one's address, or 0. */
static uint64_t read_kernel_stack(struct standing_waits *waits, const struct sample *sample)
{
    struct buffer text = {0};

    file_read(&text, "/proc/%d/task/%d/stack", sample->pid, sample->tid);
    for (struct span rest = buffer_span(&text), line; text_take_line(&rest, &line);) {
        text_take_until(&line, ' ');
        struct span name = text_take_until(&line, '+');
        uint64_t offset;
        if (text_take_hex(&line, &offset))
            add_kernel_frame(waits, name, offset);
    }
    text.size = 0;
    if (waits->chain.size == 0 &&
        file_read(&text, "/proc/%d/task/%d/wchan", sample->pid, sample->tid))
        add_kernel_frame(waits, buffer_span(&text), 0);
    buffer_deinit(&text);
    return waits->chain.size ? load_u64(waits->chain.data + 8) : 0;
}

/* They are the last two words, after the system call and its arguments. */
static bool read_sp_and_pc(const struct sample *sample, uint64_t *sp, uint64_t *pc)
{
    char *text = file_text("/proc/%d/task/%d/syscall", sample->pid, sample->tid);

    *sp = *pc = 0;
    for (char *word = text; word && (word = strchr(word, ' ')); word++) {
        *sp = *pc;
        *pc = strtoull(word, NULL, 16);
    }
    free(text);
    return *sp && *pc;
}

static void add_user_side(struct standing_waits *waits, uint64_t sp, uint64_t pc,
                          uint64_t values[REGISTER_COUNT], struct sample *sample)
{
    const struct attr *attr = waits->attr;
    enum register_abi abi = sp > UINT32_MAX ? REGISTERS_64 : REGISTERS_32;
    const struct machine *native = machine_native(), *own = machine_of_process(native, abi);
    size_t count = 0;

    if (!(attr->sample_type & SAMPLE_STACK_USER)) {
        buffer_put(&waits->chain, (uint64_t[]){CONTEXT_USER, pc}, 16);
        return;
    }
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (attr->user_registers & BIT(number))
            values[count++] = number == native->sp || number == own->sp   ? sp
                              : number == native->pc || number == own->pc ? pc
                                                                          : UNKNOWN_REGISTER;
    size_t size = MIN(attr->user_stack_size, RECORD_SIZE_MAX - ROOM_BESIDE_STACK);
    size = maps_read_memory(sample->tid, sp, buffer_extend(&waits->stack, size), size);
    sample->user_registers =
        (struct registers){abi, attr->user_registers, {(const uint8_t *)values, count}};
    sample->user_stack = (struct span){waits->stack.data, size / 8 * 8};
}

bool standing_waits_sample(struct standing_waits *waits, struct sample sample, struct buffer *out)
{
    uint64_t sp, pc, values[REGISTER_COUNT];
    struct thread_status status;

    if (!thread_read_status(sample.tid, &status) || status.state == 'R' || status.is_exiting)
        return false;
    sample.cpu = status.cpu;
    waits->chain.size = waits->stack.size = 0;
    uint64_t in_kernel = read_kernel_stack(waits, &sample);
    if (read_sp_and_pc(&sample, &sp, &pc))
        add_user_side(waits, sp, pc, values, &sample);
    sample.ip = in_kernel ? in_kernel : pc;
    sample.chain = (struct words){waits->chain.data, waits->chain.size / 8};
    sample_encode(waits->attr, &sample, in_kernel ? MODE_KERNEL : MODE_USER, out);
    return true;
}
