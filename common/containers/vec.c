#include "common/containers/vec.h"

#include "common/memory.h"

void *vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    *capacity = MAX(total, *capacity + *capacity / 2 + 8);
    return xrealloc(items, *capacity, item_size);
}
