#include "report/input/perf/order.h"

#include "common/memory.h"

struct run {
    struct order_key key; /* Of its first record. */
    uint64_t number;      /* The same. It breaks ties. */
    struct block *block;
    uint32_t at, end;
    uint8_t *fetched; /* NULL, or the bytes from `fetched_at` to `end`. */
    uint32_t fetched_at;
};

static inline bool is_earlier(struct order_key a, struct order_key b)
{
    return UNLIKELY(a.epoch != b.epoch) ? a.epoch < b.epoch : a.time < b.time;
}

static inline bool goes_first(const struct run *a, const struct run *b)
{
    if (UNLIKELY(a->key.time == b->key.time && a->key.epoch == b->key.epoch))
        return a->number < b->number;
    return is_earlier(a->key, b->key);
}

static void close_run(struct order *order)
{
    struct run *run = order->open;
    if (!run)
        return;
    if (is_earlier(order->newest, order->latest))
        order->newest = order->latest;

    size_t at = order->heap.count;
    vec_push(&order->heap, run);
    struct run **heap = order->heap.items;
    for (; at && goes_first(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
    order->open = NULL;
}

static inline void replace_top(struct order *order, struct run *run)
{
    struct run **heap = order->heap.items;
    size_t at = 0, count = order->heap.count;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && goes_first(heap[child + 1], heap[child]);
        if (!goes_first(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

/* A sample with no time stays behind the record before it. */
static struct order_key key_after(const struct order *order, struct order_key previous,
                                  const struct record *record)
{
    uint64_t time = 0;

    if (event_time_of_record(order->events, record, &time))
        return (struct order_key){previous.epoch + (previous.epoch & 1),
                                  time == UINT64_MAX ? previous.time : time};
    if (record->header.type == RECORD_SAMPLE)
        return previous;
    return (struct order_key){previous.epoch | 1, previous.time};
}

/* The same for nearly all records, without looking for their event: returns the time of a whole
 * sample at `bytes`, or 0 to leave the record to key_after(). */
static inline uint64_t quick_time(const struct order *order, const uint8_t *bytes, size_t size)
{
    size_t time_end = order->events->common_time_end;
    if (UNLIKELY(size < RECORD_HEADER_SIZE || order->swap))
        return 0;

    size_t record_size = load_u16(bytes + offsetof(struct record_header, size));
    if (UNLIKELY(load_u32(bytes) != RECORD_SAMPLE || record_size < time_end || record_size > size))
        return 0;
    uint64_t time = load_u64(bytes + time_end - 8);
    return time == UINT64_MAX ? 0 : time;
}

void order_add(struct order *order, const struct record *record, struct block *block)
{
    struct order_key key = key_after(order, order->latest, record);
    uint32_t at = (uint32_t)(record->body.data - block->data) - RECORD_HEADER_SIZE;
    struct run *run = order->open;

    if (!run || block != run->block || at != run->end || is_earlier(key, order->latest)) {
        close_run(order);
        run = order->open = xmalloc(sizeof *run);
        *run = (struct run){.key = key, .number = record->number, .block = block, .at = at};
        block->users++;
    }
    run->end = at + record->header.size;
    order->latest = key;
}

size_t order_add_following(struct order *order, size_t size, uint64_t *count)
{
    const uint8_t *start = order->open->block->data + order->open->end, *at = start;
    uint64_t latest = order->latest.time, added = 0;

    for (uint64_t time; !(order->latest.epoch & 1); latest = time, added++) {
        time = quick_time(order, at, size - (size_t)(at - start));
        if (time == 0 || time < latest)
            break;
        at += load_u16(at + offsetof(struct record_header, size));
    }
    order->latest.time = latest;
    order->open->end += (uint32_t)(at - start);
    *count = added;
    return (size_t)(at - start);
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
    order->limit = (struct order_key){UINT64_MAX, UINT64_MAX};
}

static const uint8_t *fetch(struct order *order, struct run *run)
{
    if (!run->fetched) {
        run->fetched = xmalloc(run->end - run->at);
        run->fetched_at = run->at;
        order->failed = !block_fetch(order->pool, run->block, run->at, run->end - run->at, run->fetched);
    }
    return order->failed ? NULL : run->fetched + (run->at - run->fetched_at);
}

/* The walk has checked the sizes, but a file can change before it is read again. */
static inline bool take_first(struct order *order, const struct run *run, const uint8_t *bytes,
                              struct record *record)
{
    uint32_t left = run->end - run->at;
    struct record_header header =
        LIKELY(left >= RECORD_HEADER_SIZE) ? record_header_at(bytes, order->swap) : (struct record_header){0};

    if (UNLIKELY(header.size < RECORD_HEADER_SIZE || header.size > left)) {
        order->failed = true;
        return false;
    }
    record->header = header;
    record->swap = order->swap;
    record->body.data = bytes + RECORD_HEADER_SIZE;
    record->body.size = header.size - (size_t)RECORD_HEADER_SIZE;
    record->offset = run->block->offset + (run->block->unpacked ? 0 : run->at);
    record->number = run->number;
    return true;
}

static void destroy_run(struct order *order, struct run *run)
{
    if (!run)
        return;
    free(run->fetched);
    block_release(order->pool, run->block);
    free(run);
}

/* Takes the first record, of `size` bytes, off the run at the top. The next is at `rest`. */
static inline void advance(struct order *order, struct run *top, const uint8_t *rest, uint32_t size)
{
    struct record next;

    top->at += size;
    top->number++;
    if (UNLIKELY(top->at == top->end)) {
        destroy_run(order, order->spent);
        order->spent = top;
        top = order->heap.items[--order->heap.count];
    } else {
        uint64_t time = quick_time(order, rest, top->end - top->at);
        if (LIKELY(time && !(top->key.epoch & 1)))
            top->key.time = time;
        else if (take_first(order, top, rest, &next))
            top->key = key_after(order, top->key, &next);
    }
    replace_top(order, top);
}

bool order_next(struct order *order, struct record *record, uint64_t *time)
{
    if (UNLIKELY(!order->heap.count || order->failed))
        return false;
    struct run *top = order->heap.items[0];
    if (UNLIKELY(is_earlier(order->limit, top->key)))
        return false;

    const uint8_t *bytes = LIKELY(top->block->data) ? top->block->data + top->at : fetch(order, top);
    if (UNLIKELY(!bytes || !take_first(order, top, bytes, record)))
        return false;
    *time = top->key.time;
    advance(order, top, bytes + record->header.size, record->header.size);
    return true;
}

void order_deinit(struct order *order)
{
    close_run(order);
    vec_for_each (struct run *, run, &order->heap)
        destroy_run(order, *run);
    destroy_run(order, order->spent);
    vec_deinit(&order->heap);
}
