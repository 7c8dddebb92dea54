#include "common/perf/sample.h"

/* The order of fields is that of perf_event_open(2), which is not the order of their bits. */
enum {
    BEFORE_TIME = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID,
    BEFORE_ID = BEFORE_TIME | SAMPLE_TIME | SAMPLE_ADDR,
    AFTER_STACK = SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT | SAMPLE_DATA_SRC | SAMPLE_TRANSACTION |
                  SAMPLE_REGS_INTR | SAMPLE_PHYS_ADDR | SAMPLE_CGROUP | SAMPLE_DATA_PAGE_SIZE |
                  SAMPLE_CODE_PAGE_SIZE | SAMPLE_AUX,
    IN_TRAILER =
        SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER,
};

/* Copied rather than built in place: compilers clear a struct this large with a slow string
 * instruction. */
static const struct sample blank_sample = {.pid = -1, .tid = -1, .cpu = -1};

static inline void take_if(uint64_t present, struct cursor *c, uint64_t *field)
{
    if (present)
        *field = cursor_u64(c);
}

static inline struct words take_words(struct cursor *c, uint64_t count)
{
    struct span bytes = cursor_take_array(c, count, 8);
    return (struct words){bytes.data, bytes.size / 8};
}

static inline void take_task_and_time(uint64_t type, struct cursor *c, struct sample *sample)
{
    if (type & SAMPLE_TID) {
        sample->pid = (int32_t)cursor_u32(c);
        sample->tid = (int32_t)cursor_u32(c);
    }
    take_if(type & SAMPLE_TIME, c, &sample->time);
}

static inline void take_ids_and_cpu(uint64_t type, struct cursor *c, struct sample *sample)
{
    take_if(type & SAMPLE_ID, c, &sample->id);
    take_if(type & SAMPLE_STREAM_ID, c, &sample->stream_id);
    if (type & SAMPLE_CPU) {
        sample->cpu = (int32_t)cursor_u32(c);
        cursor_skip(c, 4);
    }
}

static inline struct words take_read(uint64_t format, struct cursor *c)
{
    uint64_t times = count_bits(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    uint64_t per_member = 1 + count_bits(format & (READ_ID | READ_LOST));
    if (!(format & READ_GROUP))
        return take_words(c, times + per_member);

    struct cursor ahead = *c;
    uint64_t members = cursor_u64(&ahead);
    return take_words(c, 1 + times + MIN(members, UINT32_MAX) * per_member);
}

static inline void take_branches(const struct attr *attr, struct cursor *c, struct sample *sample)
{
    uint64_t count = cursor_u64(c);

    take_if(attr->branch_sample_type & BRANCH_HW_INDEX, c, &sample->branch_hw_index);
    sample->branches = take_words(c, MIN(count, UINT32_MAX) * 3);
    if (attr->branch_sample_type & BRANCH_COUNTERS)
        sample->branch_counters = take_words(c, count);
}

static inline struct registers take_registers(uint64_t mask, struct cursor *c)
{
    uint64_t abi = cursor_u64(c);
    if (abi == REGISTERS_NONE)
        return (struct registers){0};
    return (struct registers){abi == REGISTERS_32 ? REGISTERS_32 : REGISTERS_64, mask,
                              take_words(c, count_bits(mask))};
}

static inline struct span take_stack(struct cursor *c)
{
    struct span stack = cursor_take(c, cursor_u64(c));
    uint64_t used = stack.size ? cursor_u64(c) : 0;

    stack.size = (size_t)MIN(used, stack.size);
    return stack;
}

static inline void take_rare_fields(const struct attr *attr, struct cursor *c,
                                    struct sample *sample)
{
    uint64_t type = attr->sample_type;

    take_if(type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), c, &sample->weight);
    take_if(type & SAMPLE_DATA_SRC, c, &sample->data_source);
    take_if(type & SAMPLE_TRANSACTION, c, &sample->transaction);
    if (type & SAMPLE_REGS_INTR)
        sample->interrupt_registers = take_registers(attr->interrupt_registers, c);
    take_if(type & SAMPLE_PHYS_ADDR, c, &sample->physical_address);
    take_if(type & SAMPLE_CGROUP, c, &sample->cgroup);
    take_if(type & SAMPLE_DATA_PAGE_SIZE, c, &sample->data_page_size);
    take_if(type & SAMPLE_CODE_PAGE_SIZE, c, &sample->code_page_size);
    if (type & SAMPLE_AUX)
        sample->aux = cursor_take(c, cursor_u64(c));
}

bool sample_decode(const struct attr *attr, struct cursor *body, struct sample *sample)
{
    *sample = blank_sample;
    return sample_decode_next(attr, body, sample);
}

bool sample_decode_next(const struct attr *attr, struct cursor *body, struct sample *sample)
{
    uint64_t type = attr->sample_type;
    struct cursor c = *body; /* A local copy stays in registers. */

    take_if(type & SAMPLE_IDENTIFIER, &c, &sample->id);
    take_if(type & SAMPLE_IP, &c, &sample->ip);
    take_task_and_time(type, &c, sample);
    take_if(type & SAMPLE_ADDR, &c, &sample->address);
    take_ids_and_cpu(type, &c, sample);
    take_if(type & SAMPLE_PERIOD, &c, &sample->period);
    if (type & SAMPLE_READ)
        sample->read = take_read(attr->read_format, &c);
    if (type & SAMPLE_CALLCHAIN)
        sample->chain = take_words(&c, cursor_u64(&c));
    if (type & SAMPLE_RAW)
        sample->raw = cursor_take(&c, cursor_u32(&c));
    if (type & SAMPLE_BRANCH_STACK)
        take_branches(attr, &c, sample);
    if (type & SAMPLE_REGS_USER)
        sample->user_registers = take_registers(attr->user_registers, &c);
    if (type & SAMPLE_STACK_USER)
        sample->user_stack = take_stack(&c);
    if (type & AFTER_STACK)
        take_rare_fields(attr, &c, sample);

    *body = c;
    return !c.overrun;
}

static void put_if(uint64_t present, struct buffer *out, uint64_t value)
{
    if (present)
        buffer_put_u64(out, value);
}

static void put_words(struct buffer *out, struct words words)
{
    buffer_put(out, words.data, 8 * words.count);
}

static void put_task_and_time(uint64_t type, const struct sample *sample, struct buffer *out)
{
    if (type & SAMPLE_TID)
        buffer_put(out, (int32_t[]){sample->pid, sample->tid}, 8);
    put_if(type & SAMPLE_TIME, out, sample->time);
}

static void put_ids_and_cpu(uint64_t type, const struct sample *sample, struct buffer *out)
{
    put_if(type & SAMPLE_ID, out, sample->id);
    put_if(type & SAMPLE_STREAM_ID, out, sample->stream_id);
    if (type & SAMPLE_CPU)
        buffer_put(out, (int32_t[]){sample->cpu, 0}, 8);
}

static void put_padded(struct buffer *out, struct span bytes, size_t padded_size)
{
    buffer_put(out, bytes.data, bytes.size);
    buffer_put_zeros(out, padded_size - bytes.size);
}

static void put_registers(struct buffer *out, const struct registers *registers)
{
    buffer_put_u64(out, registers->abi);
    if (registers->abi != REGISTERS_NONE)
        put_words(out, registers->values);
}

static void put_sized(struct buffer *out, struct span bytes)
{
    buffer_put_u64(out, ALIGN_UP(bytes.size, 8));
    put_padded(out, bytes, ALIGN_UP(bytes.size, 8));
}

static void put_rare_fields(uint64_t type, const struct sample *sample, struct buffer *out)
{
    put_if(type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), out, sample->weight);
    put_if(type & SAMPLE_DATA_SRC, out, sample->data_source);
    put_if(type & SAMPLE_TRANSACTION, out, sample->transaction);
    if (type & SAMPLE_REGS_INTR)
        put_registers(out, &sample->interrupt_registers);
    put_if(type & SAMPLE_PHYS_ADDR, out, sample->physical_address);
    put_if(type & SAMPLE_CGROUP, out, sample->cgroup);
    put_if(type & SAMPLE_DATA_PAGE_SIZE, out, sample->data_page_size);
    put_if(type & SAMPLE_CODE_PAGE_SIZE, out, sample->code_page_size);
    if (type & SAMPLE_AUX)
        put_sized(out, sample->aux);
}

void sample_encode(const struct attr *attr, const struct sample *sample, uint16_t misc,
                   struct buffer *out)
{
    uint64_t type = attr->sample_type;
    size_t start = out->size;

    buffer_extend(out, sizeof(struct record_header));
    put_if(type & SAMPLE_IDENTIFIER, out, sample->id);
    put_if(type & SAMPLE_IP, out, sample->ip);
    put_task_and_time(type, sample, out);
    put_if(type & SAMPLE_ADDR, out, sample->address);
    put_ids_and_cpu(type, sample, out);
    put_if(type & SAMPLE_PERIOD, out, sample->period);
    if (type & SAMPLE_READ)
        put_words(out, sample->read);
    if (type & SAMPLE_CALLCHAIN) {
        buffer_put_u64(out, sample->chain.count);
        put_words(out, sample->chain);
    }
    if (type & SAMPLE_RAW) {
        size_t size = ALIGN_UP(sample->raw.size + 4, 8) - 4;
        buffer_put_u32(out, (uint32_t)size);
        put_padded(out, sample->raw, size);
    }
    if (type & SAMPLE_BRANCH_STACK) {
        buffer_put_u64(out, sample->branches.count / 3);
        put_if(attr->branch_sample_type & BRANCH_HW_INDEX, out, sample->branch_hw_index);
        put_words(out, sample->branches);
        put_words(out, sample->branch_counters);
    }
    if (type & SAMPLE_REGS_USER)
        put_registers(out, &sample->user_registers);
    if (type & SAMPLE_STACK_USER) {
        put_sized(out, sample->user_stack);
        put_if(sample->user_stack.size, out, sample->user_stack.size);
    }
    if (type & AFTER_STACK)
        put_rare_fields(type, sample, out);

    struct record_header header = {RECORD_SAMPLE, misc, (uint16_t)(out->size - start)};
    memcpy(out->data + start, &header, sizeof header);
}

int sample_time_offset(const struct attr *attr)
{
    if (!(attr->sample_type & SAMPLE_TIME))
        return -1;
    return 8 * (int)count_bits(attr->sample_type & BEFORE_TIME);
}

int sample_id_offset(const struct attr *attr)
{
    if (attr->sample_type & SAMPLE_IDENTIFIER)
        return 0;
    if (!(attr->sample_type & SAMPLE_ID))
        return -1;
    return 8 * (int)count_bits(attr->sample_type & BEFORE_ID);
}

size_t trailer_size(const struct attr *attr)
{
    if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
        return 0;
    return 8 * (size_t)count_bits(attr->sample_type & IN_TRAILER);
}

bool trailer_decode(const struct attr *attr, struct cursor *body, struct sample *sample)
{
    size_t size = trailer_size(attr);

    *sample = blank_sample;
    if (size == 0 || size > cursor_left(body))
        return size == 0;

    body->end -= size;
    struct cursor c = cursor_over((struct span){body->end, size}, body->swap);
    take_task_and_time(attr->sample_type, &c, sample);
    take_ids_and_cpu(attr->sample_type, &c, sample);
    take_if(attr->sample_type & SAMPLE_IDENTIFIER, &c, &sample->id);
    return true;
}

void trailer_encode(const struct attr *attr, const struct sample *sample, struct buffer *out)
{
    if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
        return;
    put_task_and_time(attr->sample_type, sample, out);
    put_ids_and_cpu(attr->sample_type, sample, out);
    put_if(attr->sample_type & SAMPLE_IDENTIFIER, out, sample->id);
}
