#include "common/containers/arena.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 256 * 1024 };

struct arena_chunk {
    struct arena_chunk *older;
    uint64_t words[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = ALIGN_UP(size, sizeof(uint64_t));
    if (!arena->newest || size > arena->size - arena->used) {
        size_t usual = MIN(2 * arena->size + FIRST_CHUNK, LARGEST_CHUNK);
        arena->size = MAX(size, usual);
        arena->used = 0;

        struct arena_chunk *chunk = xmalloc(sizeof *chunk + arena->size);
        chunk->older = arena->newest;
        arena->newest = chunk;
    }
    arena->used += size;
    return (char *)arena->newest->words + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){0};
}
