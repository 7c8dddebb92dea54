/* The records on their way from the rings to the file. All events start with the same fields, so
 * a record's time and id are found without knowing its event. */
#pragma once

#include "common/process/tasks.h"

/* Linux 3.4 has all of these, unlike SAMPLE_IDENTIFIER. */
enum { COMMON_FIELDS = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_CPU };

/* From the start of a sample, which has a period only if its event asks for one. */
enum { SAMPLE_TID_AT = 20, SAMPLE_TIME_AT = 24, SAMPLE_ID_AT = 32, SAMPLE_PERIOD_AT = 48 };
/* Back from the end of any other record of the kernel's. */
enum { TRAILER_SIZE = 32, TRAILER_TID_AT = 28, TRAILER_TIME_AT = 24, TRAILER_ID_AT = 16 };

/* Gets whole records, one at a time. */
typedef void record_consumer(void *context, struct span record);

/* Applies a COMM, FORK or EXIT record, and ignores any other. */
void tasks_follow(struct tasks *tasks, struct span record);

/* The kernel has an id for each descriptor. The file has one for each event. */
static inline uint64_t stored_id(size_t event_index)
{
    return event_index + 1;
}

static inline struct record_header header_at(const uint8_t *record)
{
    struct record_header header;
    memcpy(&header, record, sizeof header);
    return header;
}

static inline struct cursor record_body(struct span record)
{
    size_t skipped = sizeof(struct record_header);
    return cursor_over((struct span){record.data + skipped, record.size - skipped}, false);
}

/* The record at `at`, with the trace that an AUXTRACE has behind it. */
static inline struct span record_with_payload(const uint8_t *at)
{
    struct record_header header = header_at(at);
    size_t payload = header.type == RECORD_AUXTRACE ? (size_t)load_u64(at + sizeof header) : 0;

    return (struct span){at, header.size + payload};
}

/* 0 for those that have none. */
static inline uint64_t record_time(struct span record)
{
    uint32_t type = header_at(record.data).type;

    if (type >= RECORD_HEADER_ATTR)
        return 0;
    return load_u64(record.data +
                    (type == RECORD_SAMPLE ? SAMPLE_TIME_AT : record.size - TRAILER_TIME_AT));
}

static inline uint64_t lost_record_count(struct span record)
{
    return load_u64(record.data + sizeof(struct record_header) + 8);
}

static inline void store_u64(uint8_t *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
}
