/* One record of a perf.data, as it is stored. */
#pragma once

#include "common/perf/stream.h"

enum { RECORD_HEADER_SIZE = sizeof(struct record_header) };

/* simpleperf's own records. For these, `misc` holds the upper half of the size. */
enum {
    SIMPLEPERF_KALLSYMS = 32769,
    SIMPLEPERF_BINARY,
    SIMPLEPERF_SYMBOL,
    SIMPLEPERF_SPLIT,
    SIMPLEPERF_SPLIT_END,
    SIMPLEPERF_EVENT_IDS,
    SIMPLEPERF_CALLCHAIN,
    SIMPLEPERF_UNWIND_RESULT,
    SIMPLEPERF_TRACING_DATA,
    SIMPLEPERF_DEBUG,
};

struct record {
    struct record_header header; /* In this machine's byte order. */
    bool swap;
    struct span body; /* What follows the header. */
    uint64_t offset;  /* In the file. For a compressed record, of one near it that holds others. */
    uint64_t number;  /* Counts from 0, in file order. */
};

static inline struct record_header record_header_at(const uint8_t *bytes, bool swap)
{
    struct record_header header;

    memcpy(&header, bytes, sizeof header);
    if (UNLIKELY(swap))
        return (struct record_header){swap_u32(header.type), swap_u16(header.misc),
                                      swap_u16(header.size)};
    return header;
}

static inline struct cursor record_cursor(const struct record *record)
{
    return cursor_over(record->body, record->swap);
}

/* The u64 at this offset in the body, or 0 if that is outside. */
static inline uint64_t record_word(const struct record *record, size_t offset)
{
    if (UNLIKELY(offset > record->body.size || record->body.size - offset < 8))
        return 0;
    uint64_t word = load_u64(record->body.data + offset);
    return record->swap ? swap_u64(word) : word;
}

/* Those carry a time, and the rest are the recorder's. */
static inline bool record_is_from_kernel(const struct record *record)
{
    return record->header.type - 1 < RECORD_HEADER_ATTR - 1;
}

/* A u32 size, then that many bytes with a NUL among them. "" on overrun. */
static inline const char *feature_take_string(struct cursor *c)
{
    struct cursor field = cursor_over(cursor_take(c, cursor_u32(c)), false);
    const char *text = cursor_left(&field) ? cursor_string(&field) : "";

    c->overrun |= field.overrun;
    return text;
}

/* Whether a command line is one string, as hiperf writes it, rather than a list of them. */
static inline bool feature_is_one_string(struct cursor c)
{
    uint32_t first = cursor_u32(&c);
    return first == cursor_left(&c);
}
