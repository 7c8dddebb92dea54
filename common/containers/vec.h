/* A growing array of any type. Zeroed storage is an empty one. Growth moves the items.
 *
 *     VEC(struct row) rows = {0};
 *     vec_push(&rows, (struct row){.samples = 1});
 *     vec_for_each (struct row, row, &rows) ...
 *
 * The macros evaluate `vec` more than once. */
#pragma once

#include <stdlib.h>

#include "common/compiler.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `total` items. */
#define vec_reserve(vec, total)                                                                    \
    ((total) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity,    \
                                                                (total), sizeof *(vec)->items))    \
                               : (void)0)

/* The value is computed before the count changes, so it may refer to the count. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = (__VA_ARGS__),               \
     (void)(vec)->count++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_deinit(vec)                                                                            \
    (free((void *)(vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* For an array of pointers that owns the blocks which they point to. */
#define vec_free_all(vec)                                                                          \
    do {                                                                                           \
        for (size_t owned = 0; owned < (vec)->count; owned++)                                      \
            free((vec)->items[owned]);                                                             \
        vec_deinit(vec);                                                                           \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define vec_for_each(type, item, vec)                                                              \
    for (type *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

NEVER_NULL void *vec_grow(void *items, size_t *capacity, size_t total, size_t item_size);
