/* Binary search in arrays that are sorted by a 64-bit field. */
#pragma once

#include "common/cursor.h"

/* How many items of a VEC have a `field` of at most `value`. */
#define sorted_count_up_to(vec, field, value)                                                      \
    ((vec)->count                                                                                  \
         ? sorted_keys_up_to(&(vec)->items->field, (vec)->count, sizeof *(vec)->items, (value))    \
         : 0)

static inline size_t sorted_keys_up_to(const uint64_t *first_key, size_t count, size_t stride,
                                       uint64_t value)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (load_u64((const uint8_t *)first_key + middle * stride) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
