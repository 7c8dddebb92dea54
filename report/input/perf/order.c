#include "report/input/perf/order.h"

#include "common/memory.h"

static inline bool is_earlier(struct moment_key a, struct moment_key b)
{
    return a.epoch != b.epoch ? a.epoch < b.epoch : a.time < b.time;
}

static inline bool goes_first(const struct run *a, const struct run *b)
{
    if (UNLIKELY(a->key.time == b->key.time && a->key.epoch == b->key.epoch))
        return a->number < b->number;
    return is_earlier(a->key, b->key);
}

static void close_run(struct order *order)
{
    if (!order->open.block)
        return;
    if (is_earlier(order->newest, order->latest))
        order->newest = order->latest;

    size_t at = order->heap.count;
    vec_push(&order->heap, order->open);
    struct run *heap = order->heap.items;
    for (; at && goes_first(&order->open, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = order->open;
    order->open.block = NULL;
}

static inline void sift_top_down(struct order *order)
{
    struct run *heap = order->heap.items;

    for (size_t at = 0, child = 1; child < order->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < order->heap.count && goes_first(&heap[child + 1], &heap[child]);
        if (!goes_first(&heap[child], &heap[at]))
            break;
        struct run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* A sample with no time stays behind the record before it. */
static inline struct moment_key key_after(const struct order *order, struct moment_key previous,
                                          const struct record *record)
{
    uint64_t time = 0;

    if (LIKELY(event_time_of_record(order->events, record, &time)))
        return (struct moment_key){previous.epoch + (previous.epoch & 1),
                                   time == UINT64_MAX ? previous.time : time};
    if (record->header.type == RECORD_SAMPLE)
        return previous;
    return (struct moment_key){previous.epoch | 1, previous.time};
}

void order_add(struct order *order, const struct record *record, struct block *block)
{
    struct moment_key key = key_after(order, order->latest, record);
    uint32_t at = (uint32_t)(record->body.data - block->data) - RECORD_HEADER_SIZE;

    if (UNLIKELY(block != order->open.block || at != order->open.end ||
                 is_earlier(key, order->latest))) {
        close_run(order);
        order->open = (struct run){.key = key, .number = record->number, .block = block, .at = at};
        block->users++;
    }
    order->open.end = at + record->header.size;
    order->latest = key;
}

void order_end_round(struct order *order)
{
    close_run(order);
    order->limit = order->newest_before_round;
    order->newest_before_round = order->newest;
}

void order_end_all(struct order *order)
{
    close_run(order);
    order->limit = (struct moment_key){UINT64_MAX, UINT64_MAX};
}

static bool fetch(struct order *order, struct run *run)
{
    run->fetched = xmalloc(run->end - run->at);
    run->fetched_at = run->at;
    order->failed =
        !block_fetch(order->pool, run->block, run->at, run->end - run->at, run->fetched);
    return !order->failed;
}

static inline bool first_of_run(struct order *order, struct run *run, struct record *record)
{
    const struct block *block = run->block;
    if (UNLIKELY(!block->data && !run->fetched) && !fetch(order, run))
        return false;

    const uint8_t *bytes =
        block->data ? block->data + run->at : run->fetched + (run->at - run->fetched_at);
    uint32_t left = run->end - run->at;
    record->header = left >= RECORD_HEADER_SIZE ? record_header_at(bytes, order->swap)
                                                : (struct record_header){0};
    /* The walk checked this, but a file can change before it is read again. */
    if (UNLIKELY(record->header.size < RECORD_HEADER_SIZE || record->header.size > left)) {
        order->failed = true;
        return false;
    }
    record->swap = order->swap;
    record->body.data = bytes + RECORD_HEADER_SIZE;
    record->body.size = record->header.size - (size_t)RECORD_HEADER_SIZE;
    record->offset = block->offset + (block->unpacked ? 0 : run->at);
    record->number = run->number;
    return true;
}

static void release_run(struct order *order, struct run *run)
{
    free(run->fetched);
    block_release(order->pool, run->block);
}

static inline bool drop_given(struct order *order)
{
    struct run *top = order->heap.items;
    struct record next;

    top->at += order->given_size;
    top->number++;
    order->given_size = 0;
    if (UNLIKELY(top->at == top->end)) {
        release_run(order, top);
        *top = order->heap.items[--order->heap.count];
    } else if (first_of_run(order, top, &next)) {
        top->key = key_after(order, top->key, &next);
    } else {
        return false;
    }
    sift_top_down(order);
    return true;
}

bool order_next(struct order *order, struct record *record, uint64_t *time)
{
    if (order->given_size && !drop_given(order))
        return false;

    struct run *top = order->heap.items;
    if (!order->heap.count || is_earlier(order->limit, top->key) ||
        !first_of_run(order, top, record))
        return false;
    order->given_size = record->header.size;
    *time = top->key.time;
    return true;
}

void order_deinit(struct order *order)
{
    close_run(order);
    vec_for_each (struct run, run, &order->heap)
        release_run(order, run);
    vec_deinit(&order->heap);
}
