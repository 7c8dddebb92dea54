/* The one binary search: how many items have a key of at most `value`. The item before that place
 * is the last that starts at or below an address, and the one at it is the first above. */
#pragma once

#include "common/cursor.h"

/* For any table whose keys ascend. It is inline so that `key_at` is too. */
static inline size_t sorted_search(const void *table, size_t count,
                                   uint64_t (*key_at)(const void *table, size_t index),
                                   uint64_t value)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (key_at(table, middle) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sorted_column {
    const uint64_t *first;
    size_t stride;
};

static inline uint64_t sorted_column_at(const void *table, size_t index)
{
    const struct sorted_column *column = table;
    return load_u64((const uint8_t *)column->first + index * column->stride);
}

/* For an array of structs, from a 64-bit field of the first. */
#define sorted_keys_up_to(first, count, stride, value)                                             \
    sorted_search(&(struct sorted_column){(first), (stride)}, (count), sorted_column_at, (value))

/* For a VEC that is sorted by `field`. */
#define sorted_count_up_to(vec, field, value)                                                      \
    ((vec)->count                                                                                  \
         ? sorted_keys_up_to(&(vec)->items->field, (vec)->count, sizeof *(vec)->items, (value))    \
         : 0)
