/* The codec of SAMPLE records, and of the trailer that sample_id_all adds to other records. */
#pragma once

#include "common/buffer.h"
#include "common/perf/format.h"

/* An array of u64 inside a record, so maybe unaligned. */
struct words {
    const uint8_t *data;
    size_t count;
};

static inline uint64_t words_at(struct words words, size_t index)
{
    return load_u64(words.data + 8 * index);
}

struct registers {
    enum register_abi abi;
    uint64_t mask;       /* Which registers, by the kernel's numbers. */
    struct words values; /* One for each bit of `mask`, lowest first. */
};

/* The arrays point into the record and keep its byte order. What the attr does not ask for is
 * zero, except that pid, tid and cpu are then -1. */
struct sample {
    uint64_t ip, time, id, period;
    int32_t pid, tid, cpu;
    struct words chain;
    struct registers user_registers;
    struct span user_stack; /* Only the bytes that the kernel could copy. */

    uint64_t address, stream_id, weight, data_source;
    struct words read; /* Laid out by attr.read_format. */
    struct span raw;
    struct words branches; /* Three words each: from, to, flags. */
    uint64_t branch_hw_index;
    struct words branch_counters;
    uint64_t transaction, physical_address, cgroup, data_page_size, code_page_size;
    struct registers interrupt_registers;
    struct span aux;
};

/* Reads the body of a SAMPLE record, which is what follows its header, and leaves `body` behind the
 * last field. False, with no message, if the body is too short. */
bool sample_decode(const struct attr *attr, struct cursor *body, struct sample *sample);
/* The same into a sample that was last decoded for this attr, which saves clearing the rest. */
bool sample_decode_next(const struct attr *attr, struct cursor *body, struct sample *sample);

/* Appends a whole SAMPLE record. The stack takes only the room that `user_stack` needs. */
void sample_encode(const struct attr *attr, const struct sample *sample, uint16_t misc,
                   struct buffer *out);

/* Where in a sample's body these fields lie, or -1: for ordering and sorting records undecoded. */
int sample_time_offset(const struct attr *attr);
int sample_id_offset(const struct attr *attr);

/* 0 without ATTR_SAMPLE_ID_ALL. */
size_t trailer_size(const struct attr *attr);
/* Fills pid, tid, time, id, stream_id and cpu from the end of `body`, and takes the trailer off it.
 * False, with no message, if the body is too short. */
bool trailer_decode(const struct attr *attr, struct cursor *body, struct sample *sample);
void trailer_encode(const struct attr *attr, const struct sample *sample, struct buffer *out);

/* False if the register was not sampled. */
static inline bool registers_get(const struct registers *registers, unsigned number,
                                 uint64_t *value)
{
    uint64_t above = number < 64 ? registers->mask >> number : 0;
    size_t index = registers->values.count;

    if (!(above & 1))
        return false;
    /* From the top, where the sp and the pc are. */
    for (; above; above &= above - 1)
        index--;
    if (index >= registers->values.count)
        return false;
    *value = words_at(registers->values, index);
    return true;
}
