/* Puts the kernel's records in time order. A recorder copies one CPU's ring after another, so a
 * file is made of runs that are in order already: nothing is sorted or copied, the runs are merged.
 * Each waits in a heap as its first time and its place, and is fetched if its block has left
 * memory. Runs that go backwards, as `perf record --overwrite` leaves them, are turned round. */
#pragma once

#include "report/input/perf/blocks.h"
#include "report/input/perf/events.h"

/* Keys compare by epoch, then by time. A record with no time starts a new epoch, which keeps it
 * behind all that came before it in the file and ahead of all that comes after. */
struct order_key {
    uint64_t epoch, time;
};

struct stored_sample {
    const uint8_t *bytes; /* The whole record, in this machine's byte order. */
    uint64_t offset;
    size_t size;
};

/* Set the first four fields in zeroed storage. */
struct order {
    struct block_pool *pool;
    const struct event_table *events;
    bool swap;
    /* What a recorder makes up has time 0. Linux perf means "first" by that, simpleperf "here". */
    bool zero_is_no_time;

    VEC(struct run *) heap;
    struct run *open;        /* The one that is being added to, or NULL. */
    struct run *spent;       /* The latest to run out: its last record may still be in use. */
    struct order_key latest; /* Of the record added last. */
    struct order_key newest, newest_before_round; /* The greatest: now, and as this round began. */
    struct order_key limit;                       /* What comes no later than this may go. */
    bool failed;
};

/* The record lies in `block`. */
void order_add(struct order *order, const struct record *record, struct block *block);
/* A shortcut after order_add(), for the `size` bytes behind that record: adds the samples there for
 * as long as they are in order. Returns their size, and sets `count`. */
size_t order_add_following(struct order *order, size_t size, uint64_t *count);
/* In a round the recorder empties each ring once. So what comes after this round is no earlier than
 * anything from before it, and all up to there may go. */
void order_end_round(struct order *order);
void order_end_all(struct order *order);

/* False if no record may go yet, or with `failed` if one could not be fetched. The record lasts
 * until the next call, or until the walk goes on. */
bool order_next(struct order *order, struct record *record, uint64_t *time);
/* A shortcut: gives up to `room` records at once, but only samples, with no `number`, and not all
 * of them. Returns how many. They last as one from order_next() does. */
size_t order_next_samples(struct order *order, struct stored_sample *samples, size_t room);
void order_deinit(struct order *order);
