/* Puts the kernel's records in time order. A recorder copies one CPU's ring after another, so a
 * file is made of runs that are in order already: nothing is sorted or copied, the runs are merged.
 * Each waits in a heap as its first time and its place, and is fetched if its block has left
 * memory. */
#pragma once

#include "report/input/perf/blocks.h"
#include "report/input/perf/events.h"

/* Nothing overtakes a record that has no time, nor is overtaken by it: such records have the odd
 * epochs to themselves. */
struct moment_key {
    uint64_t epoch, time;
};

struct run {
    struct moment_key key; /* Of its first record. */
    uint64_t number;       /* The same. It breaks ties. */
    struct block *block;
    uint32_t at, end;
    uint8_t *fetched; /* NULL, or the bytes from `fetched_at` to `end`. */
    uint32_t fetched_at;
};

/* Set the first three fields in zeroed storage. */
struct order {
    struct block_pool *pool;
    const struct event_table *events;
    bool swap;

    VEC(struct run) heap;
    struct run open; /* The run that is being added to, if it has a block. */
    struct moment_key latest, newest, newest_before_round;
    struct moment_key limit; /* What comes no later than this may go. */
    uint32_t given_size;     /* Of the record at the top of the heap, once it has been given. */
    bool failed;
};

/* The record lies in `block`. */
void order_add(struct order *order, const struct record *record, struct block *block);
/* Nothing that is still to come is older than what came before the previous round ended. */
void order_end_round(struct order *order);
void order_end_all(struct order *order);

/* False if no record may go yet, or with `failed` if one could not be fetched. Add no more until
 * then. The record lasts until the next call. */
bool order_next(struct order *order, struct record *record, uint64_t *time);
void order_deinit(struct order *order);
