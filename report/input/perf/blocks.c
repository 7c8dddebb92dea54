#include "report/input/perf/blocks.h"

#include "common/containers/hash_index.h"
#include "common/memory.h"
#include "report/host/host.h"

struct block *block_create(struct block_pool *pool, struct source *source, uint64_t offset)
{
    struct block *block = xmalloc(sizeof *block);

    *block = (struct block){.source = source, .offset = offset, .users = 1, .spill_slot = NO_ID};
    block->data = pool->spare.count ? pool->spare.items[--pool->spare.count] : xmalloc(BLOCK_SIZE);
    pool->in_memory++;
    return block;
}

static void leave_memory(struct block_pool *pool, struct block *block)
{
    vec_push(&pool->spare, block->data);
    block->data = NULL;
    pool->in_memory--;
}

void block_release(struct block_pool *pool, struct block *block)
{
    if (!block || --block->users)
        return;
    if (block->data)
        leave_memory(pool, block);
    if (block->spill_slot != NO_ID)
        vec_push(&pool->free_slots, block->spill_slot);
    free(block);
}

/* With no room on disk, the blocks simply stay in memory. */
static bool spill(struct block_pool *pool, struct block *block, size_t size)
{
    if (pool->cannot_spill)
        return false;
    if (!pool->spill)
        pool->spill = host_open_temporary();
    uint32_t slot = pool->free_slots.count ? pool->free_slots.items[--pool->free_slots.count]
                                           : pool->spill_slots++;

    pool->cannot_spill = !pool->spill || !host_seek(pool->spill, (uint64_t)slot * BLOCK_SIZE) ||
                         fwrite(block->data, 1, size, pool->spill) != size ||
                         fflush(pool->spill) != 0;
    if (!pool->cannot_spill)
        block->spill_slot = slot;
    return !pool->cannot_spill;
}

void block_retire(struct block_pool *pool, struct block *block, size_t size)
{
    if (block->users > 1 && pool->in_memory > BLOCKS_IN_MEMORY &&
        ((block->source && source_can_reread(block->source)) || spill(pool, block, size)))
        leave_memory(pool, block);
    block_release(pool, block);
}

bool block_fetch(struct block_pool *pool, const struct block *block, size_t at, size_t size,
                 uint8_t *bytes)
{
    if (block->data) {
        memcpy(bytes, block->data + at, size);
        return true;
    }
    if (block->spill_slot == NO_ID)
        return source_reread(block->source, block->offset + at, bytes, size);
    return host_read_at(pool->spill, (uint64_t)block->spill_slot * BLOCK_SIZE + at, bytes, size) ==
           (ptrdiff_t)size;
}

void block_pool_deinit(struct block_pool *pool)
{
    vec_free_all(&pool->spare);
    vec_deinit(&pool->free_slots);
    if (pool->spill)
        (void)fclose(pool->spill);
}
