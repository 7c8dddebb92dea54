#include "report/input/perf/read_ahead.h"

#include <stdatomic.h>

#include "common/memory.h"
#include "report/host/host.h"

enum { SLOTS = 3 };

/* The slots are filled and taken in turn. Each belongs to the side that last waited for it. */
struct read_ahead {
    const struct source *source;
    uint64_t offset, end;
    struct slot {
        uint8_t *memory;
        bool is_whole;
    } slots[SLOTS];
    struct host_semaphore *empty, *filled;
    struct host_thread *thread;
    atomic_bool is_unwanted;

    size_t taken;
};

static void fill_slots(void *context)
{
    struct read_ahead *ahead = context;
    bool goes_on = true;

    for (size_t turn = 0; goes_on; turn++, ahead->offset += AHEAD_SIZE) {
        struct slot *slot = &ahead->slots[turn % SLOTS];
        host_semaphore_wait(ahead->empty);
        uint8_t *place = slot->memory + read_ahead_place(slot->memory, ahead->offset);
        goes_on = slot->is_whole = !ahead->is_unwanted &&
                                   ahead->end - ahead->offset >= AHEAD_SIZE &&
                                   source_peek(ahead->source, ahead->offset, place, AHEAD_SIZE);
        host_semaphore_post(ahead->filled);
    }
}

struct read_ahead *read_ahead_create(const struct source *source, uint64_t end)
{
    struct read_ahead *ahead = xcalloc(1, sizeof *ahead);

    ahead->source = source;
    ahead->offset = source_offset(source);
    ahead->end = end;
    for (size_t i = 0; i < SLOTS; i++)
        ahead->slots[i].memory = xmalloc(BLOCK_SIZE);
    ahead->empty = host_semaphore_create(SLOTS);
    ahead->filled = host_semaphore_create(0);
    ahead->thread = host_thread_start(fill_slots, ahead);
    if (ahead->thread)
        return ahead;
    read_ahead_destroy(ahead);
    return NULL;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    ahead->is_unwanted = true;
    host_semaphore_post(ahead->empty);
    host_thread_join(ahead->thread);
    host_semaphore_destroy(ahead->empty);
    host_semaphore_destroy(ahead->filled);
    for (size_t i = 0; i < SLOTS; i++)
        free(ahead->slots[i].memory);
    free(ahead);
}

bool read_ahead_take(struct read_ahead *ahead, uint8_t **memory)
{
    struct slot *slot = &ahead->slots[ahead->taken++ % SLOTS];

    host_semaphore_wait(ahead->filled);
    if (!slot->is_whole)
        return false;

    uint8_t *filled = slot->memory;
    slot->memory = *memory;
    *memory = filled;
    host_semaphore_post(ahead->empty);
    return true;
}
