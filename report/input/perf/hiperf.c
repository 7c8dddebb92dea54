#include "report/input/perf/hiperf.h"

#include "common/machine/table.h"
#include "common/memory.h"
#include "common/text.h"

enum { SYSTEM_MANAGER_PID = 2 };
enum { NODE_ADDRESS_BITS = 40, SLOT_BITS = 23, CHAIN_LENGTH_MAX = RECORD_SIZE_MAX / 8 };

/* The numbers of a file's kind have changed between releases, so, as in hiperf, the path tells. */
static const struct {
    const char *prefix, *suffix;
    struct embedded_table table;
} special_paths[] = {
    {KERNEL_PATH, "", {.base = BASE_NONE}},
    {"sysmgr.elf", "", {.base = BASE_NONE}},
    {"/liblinux/", "", {.base = BASE_NONE}},
    {"/lib/libdh-linux.so", "", {.base = BASE_NONE}},
    {"", ".ko", {.base = BASE_IN_MAPPING}},
    {"", ".hap", {.base = BASE_NONE, .is_bytecode = true}},
    {"", ".hsp", {.base = BASE_NONE, .is_bytecode = true}},
    {"", ".hqf", {.base = BASE_NONE, .is_bytecode = true}},
    {"", ".abc", {.base = BASE_NONE, .is_bytecode = true}},
    {"[anon:", "", {.base = BASE_NONE, .is_bytecode = true}},
};

/* Where the file's code starts, as an address and as an offset, matters only for a plain ELF. */
static struct embedded_table table_of_path(const char *path, uint64_t address, uint64_t offset)
{
    for (size_t i = 0; i < COUNT_OF(special_paths); i++) {
        if (text_starts_with(text_of(path), special_paths[i].prefix) &&
            text_ends_with(text_of(path), special_paths[i].suffix))
            return special_paths[i].table;
    }
    if (strstr(path, "libadlt") && text_ends_with(text_of(path), ".so"))
        return (struct embedded_table){.base = BASE_IN_IMAGE};
    return (struct embedded_table){.base = BASE_IN_FILE, .address = address, .offset = offset};
}

static struct build_id build_id_of_digits(const char *digits)
{
    struct build_id id = {0};
    size_t size = MIN(strspn(digits, "0123456789abcdefABCDEF") / 2, BUILD_ID_MAX);

    for (; id.size < size; digits += 2)
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16);
    return id;
}

static void take_symbols(struct perf_file *file, struct embedded_table table, uint32_t count,
                         struct cursor *c)
{
    /* On ARM of either width, sampled addresses lose their lowest bit too. */
    uint64_t thumb_bit = machine_thumb_bit_under(file->info->arch);
    uint32_t number = embedded_symbols_add_table(&file->symbols, table);

    for (; count && !c->overrun; count--) {
        struct extension_symbol symbol = {.address = cursor_u64(c) & ~thumb_bit};
        symbol.size = cursor_u32(c);
        symbol.name = feature_take_string(c);
        if (!c->overrun)
            embedded_symbols_add(&file->symbols, number, file->info, symbol);
    }
}

static void take_symbol_file(struct perf_file *file, struct cursor *c)
{
    const char *path = feature_take_string(c);
    cursor_skip(c, 4); /* Its kind. */
    uint64_t address = cursor_u64(c);
    struct embedded_table table = table_of_path(path, address, cursor_u64(c));
    struct build_id id = build_id_of_digits(feature_take_string(c));
    uint32_t count = cursor_u32(c);
    if (c->overrun)
        return;

    /* The kernel's map of a module has only its bare name. */
    const char *slash = strrchr(path, '/');
    if (count && slash && table.base == BASE_IN_MAPPING) {
        char *name = xformat("%.*s", (int)(strlen(slash + 1) - strlen(".ko")), slash + 1);
        struct cursor again = *c;
        table.binary = recording_info_add_binary(file->info, name, &id);
        take_symbols(file, table, count, &again);
        free(name);
    }
    table.binary = recording_info_add_binary(file->info, path, &id);
    take_symbols(file, table, count, c);
}

void hiperf_apply_symbols(struct perf_file *file, struct cursor *c)
{
    for (uint32_t count = cursor_u32(c); count && !c->overrun; count--)
        take_symbol_file(file, c);
}

/* For some weeks of 2023 the stack table had this number. */
void hiperf_apply_devhost(struct perf_file *file, struct cursor *c)
{
    if (feature_is_one_string(*c))
        file->hiperf.devhost_pid = (int32_t)strtol(feature_take_string(c), NULL, 10);
    else
        hiperf_apply_stacks(file, c);
}

void hiperf_apply_stacks(struct perf_file *file, struct cursor *c)
{
    struct hiperf *hiperf = &file->hiperf;

    for (uint32_t tables = cursor_u32(c); tables && !c->overrun; tables--) {
        uint32_t pid = cursor_u32(c);
        cursor_skip(c, 4); /* Its capacity. */
        for (uint32_t nodes = cursor_u32(c); nodes && !c->overrun; nodes--) {
            uint32_t slot = cursor_u32(c);
            uint64_t node = cursor_u64(c);
            if (!c->overrun)
                key_map_add(&hiperf->nodes, pid, slot, node);
        }
    }
}

/* A node holds 40 bits of an address, the slot of its caller, and one bit for the top 24. */
static struct words expand_stack(const struct hiperf *hiperf, int32_t pid, uint64_t id,
                                 struct buffer *chain)
{
    uint64_t slot = id & (BIT(SLOT_BITS) - 1), low_bits = BIT(NODE_ADDRESS_BITS) - 1;

    chain->size = 0;
    for (uint64_t left = MIN(id >> SLOT_BITS, MIN(hiperf->nodes.count, CHAIN_LENGTH_MAX));
         left && slot; left--) {
        const uint64_t *node = key_map_find(&hiperf->nodes, (uint32_t)pid, slot);
        if (!node)
            break;
        buffer_put_u64(chain, (*node & low_bits) | (*node >> 63 ? ~low_bits : 0));
        slot = *node >> NODE_ADDRESS_BITS & (BIT(SLOT_BITS) - 1);
    }
    return (struct words){chain->data, chain->size / 8};
}

bool hiperf_is_kernel_service(const struct hiperf *hiperf, int32_t pid)
{
    return hiperf->devhost_pid && (pid == SYSTEM_MANAGER_PID || pid == hiperf->devhost_pid);
}

/* The pids lie between the user registers and the stack, and hiperf asks for no later field. */
static struct words decode_with_server_pids(const struct attr *attr, struct cursor *body,
                                            struct sample *sample)
{
    struct attr part = *attr;
    struct sample rest;

    part.sample_type &= ~(uint64_t)SAMPLE_STACK_USER;
    sample_decode(&part, body, sample);
    struct span pids = cursor_take_array(body, cursor_u64(body), 8);
    part.sample_type = attr->sample_type & SAMPLE_STACK_USER;
    sample_decode(&part, body, &rest);
    sample->user_stack = rest.user_stack;
    return (struct words){pids.data, pids.size / 8};
}

/* The first pid owns the ip and the first part of the chain, and each later marker the next. */
static int32_t owner_of_part(const struct sample *sample, struct words pids, size_t part)
{
    return part < pids.count ? (int32_t)words_at(pids, part) : sample->pid;
}

static void mark_services(const struct hiperf *hiperf, struct words pids, struct sample *sample,
                          struct buffer *chain)
{
    if (sample->chain.data != chain->data) {
        chain->size = 0;
        buffer_put(chain, sample->chain.data, 8 * sample->chain.count);
        sample->chain.data = chain->data;
    }
    for (size_t i = 0, part = 0; i < sample->chain.count; i++) {
        if (words_at(sample->chain, i) < CONTEXT_FIRST_MARKER)
            continue;
        part += i != 0;
        if (hiperf_is_kernel_service(hiperf, owner_of_part(sample, pids, part)))
            memcpy(chain->data + 8 * i, &(uint64_t){CONTEXT_KERNEL}, 8);
    }
}

bool hiperf_decode_sample(const struct hiperf *hiperf, const struct attr *attr, struct cursor *body,
                          struct sample *sample, struct buffer *chain, enum cpu_mode *mode)
{
    struct words pids = {0};

    if (attr->sample_type & HIPERF_SAMPLE_SERVER_PIDS)
        pids = decode_with_server_pids(attr, body, sample);
    else
        sample_decode(attr, body, sample);
    if (body->overrun)
        return false;

    /* Nothing announces the id of a stack: it is a word left over behind an empty chain. */
    if (sample->chain.count == 0 && cursor_left(body) == 8)
        sample->chain = expand_stack(hiperf, sample->pid, cursor_u64(body), chain);
    if (hiperf->devhost_pid)
        mark_services(hiperf, pids, sample, chain);
    if (hiperf_is_kernel_service(hiperf, owner_of_part(sample, pids, 0)))
        *mode = MODE_KERNEL;
    return true;
}
