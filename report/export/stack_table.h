/* Numbers the nodes of a tree of stacks in order of first sight, as profile viewers want them: a
 * row is a frame and the row before it in its stack. Zeroed storage is an empty table.
 *
 * A new stack adds its new rows one after the other, so most rows follow their prefix directly.
 * Only the first of each such run is hashed, and a row costs four bytes. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"

struct stack_table {
    VEC(uint32_t) rows;     /* The frame, with the flag below. */
    struct hash_index runs; /* Finds the first row of each. */
    VEC(uint32_t) prefixes; /* Of those rows. */
};

#define STACK_TABLE_STARTS_RUN (UINT32_C(1) << 31)

/* The row of `frame` below `prefix`, which is NO_ID for an outermost frame. */
static inline uint32_t stack_table_intern(struct stack_table *table, uint32_t prefix,
                                          uint32_t frame)
{
    uint32_t next = (uint32_t)table->rows.count;

    if (prefix != NO_ID && prefix + 1 == next) {
        vec_push(&table->rows, frame);
        return next;
    }
    if (prefix != NO_ID && table->rows.items[prefix + 1] == frame)
        return prefix + 1;

    /* For one frame, no two prefixes have the same hash, so only the frame needs comparing. */
    uint32_t mixed = prefix * 0x9e3779b1U, hash = (mixed ^ mixed >> 16) + frame * 0x85ebca6bU;
    struct hash_probe probe = hash_index_probe(&table->runs, hash);
    while (hash_index_next(&table->runs, &probe))
        if (table->rows.items[probe.id] == (frame | STACK_TABLE_STARTS_RUN))
            return probe.id;

    hash_index_add(&table->runs, hash, next);
    vec_push(&table->prefixes, prefix);
    vec_push(&table->rows, frame | STACK_TABLE_STARTS_RUN);
    return next;
}

static inline uint32_t stack_table_frame(const struct stack_table *table, size_t row)
{
    return table->rows.items[row] & ~STACK_TABLE_STARTS_RUN;
}

/* Call it for each row in order, with a `run` that starts at 0. */
static inline uint32_t stack_table_next_prefix(const struct stack_table *table, uint32_t row,
                                               size_t *run)
{
    bool starts_run = table->rows.items[row] & STACK_TABLE_STARTS_RUN;
    return starts_run ? table->prefixes.items[(*run)++] : row - 1;
}

static inline void stack_table_deinit(struct stack_table *table)
{
    vec_deinit(&table->rows);
    hash_index_deinit(&table->runs);
    vec_deinit(&table->prefixes);
}
