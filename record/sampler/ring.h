/* Reading the rings that the kernel writes records into, one for each CPU, in order of time. */
#pragma once

#include "record/events/control_page.h"
#include "record/records.h"

/* A circular buffer: the records, or the trace beside them. */
struct ring {
    struct positions *positions;
    const uint8_t *bytes;
    size_t size; /* A power of two. */
    uint64_t tail;
    size_t last_fill;          /* At the last merge that found anything in it. */
    uint64_t gap_from, gap_to; /* Between these two positions it had no room at times. */

    /* During a merge. */
    uint64_t due, head;
    uint64_t next_time;
    size_t next_size; /* 0 if no record is left. */
};

struct ring_reader {
    record_consumer *consume;
    /* May be NULL. Called after a record behind which even a small one found no room. The
     * kernel tells of a loss only when it is over, by when other rings have gone on. */
    void (*note_gap)(void *context);
    void *context;
    size_t stack_size; /* How much of the stack samples ask for. */
};

/* The bytes that lie `offset` behind the tail, wherever the ring wraps. */
void ring_copy(const struct ring *ring, size_t offset, void *out, size_t size);

/* Shows the records that are waiting, except samples, and leaves them there. */
void ring_preview(const struct ring *ring, record_consumer *consume, void *context);

/* Passes on all that the rings hold now, merged by time. Whatever caused a record comes before it,
 * so a mapping is known before its samples, even if another CPU made it. Only a record that wraps
 * is copied, into `scratch`. */
void rings_merge(struct ring *rings, size_t count, struct buffer *scratch,
                 const struct ring_reader *reader);
