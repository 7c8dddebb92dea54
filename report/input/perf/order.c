/* A run is a stretch of neighbouring records in one block whose keys never fall (or always fall, if
 * it is stored backwards). Only the open run grows. All others are in a min-heap, by the key of the
 * first record that they have not given out, so the top holds the earliest record of all. That may
 * go once its key is at most `limit`. Equal keys go in file order. */
#include "report/input/perf/order.h"

#include "common/memory.h"

enum { LOOK_AHEAD = 2048 };
/* A run that has this much takes no further record. Each may need a copy while it is merged. */
enum { RUN_SIZE = 64 << 10 };

struct run {
    struct order_key key; /* Of the next record that it will give out. */
    uint64_t number;      /* That record's position in the file. */
    struct block *block;
    uint32_t at, end; /* In the block: what is left of the run. */
    uint8_t *fetched; /* NULL, or its own copy of the bytes from `fetched_at` to `end`. */
    uint32_t fetched_at;
    bool backwards; /* Stored newest first. `fetched` has its records turned round. */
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

static void note_newest(struct order *order)
{
    if (is_earlier(order->newest, order->latest))
        order->newest = order->latest;
}

static void close_run(struct order *order)
{
    struct run *run = order->open;
    if (!run)
        return;
    note_newest(order);

    size_t at = order->heap.count;
    vec_push(&order->heap, run);
    struct run **heap = order->heap.items;
    for (; at && goes_first(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
    order->open = NULL;
}

/* Puts `run` at the top, and sinks it to where its key belongs. */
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

/* The key of a record, given that of the one before it in the file. Records with a time are in even
 * epochs and those with none in odd ones, so each change between the two starts a later epoch. A
 * sample with no time is the exception: it takes the key before it, and so stays next in line. */
static struct order_key key_after(const struct order *order, struct order_key previous,
                                  const struct record *record)
{
    uint64_t time = 0;

    if (event_time_of_record(order->events, record, &time) && (time || !order->zero_is_no_time))
        return (struct order_key){previous.epoch + (previous.epoch & 1),
                                  time == UINT64_MAX ? previous.time : time};
    if (record->header.type == RECORD_SAMPLE)
        return previous;
    return (struct order_key){previous.epoch | 1, previous.time};
}

/* The fast path reads a sample's time at a fixed offset, without finding its event. Returns where
 * that time ends in the record, or SIZE_MAX, which no record is long enough for, to turn it off. */
static size_t quick_time_end(const struct order *order, const struct run *run,
                             struct order_key previous)
{
    return order->swap || run->backwards || (previous.epoch & 1) ? SIZE_MAX
                                                                 : order->events->common_time_end;
}

static inline size_t size_at(const uint8_t *bytes)
{
    return load_u16(bytes + offsetof(struct record_header, size));
}

/* The time of the sample at `bytes`. 0 unless a whole sample is there and has a usable time. */
static inline uint64_t quick_time(const uint8_t *bytes, const uint8_t *end, size_t time_end)
{
    size_t left = (size_t)(end - bytes);

    if (UNLIKELY(left < time_end || load_u32(bytes) != RECORD_SAMPLE || size_at(bytes) < time_end ||
                 size_at(bytes) > left))
        return 0;
    uint64_t time = load_u64(bytes + time_end - 8);
    return time == UINT64_MAX ? 0 : time;
}

/* Whether the next record fits the open run. The second record sets the direction. A backward run
 * is given out from its end, so each new record becomes its first; it takes no equal keys, because
 * those would come out in the wrong order. */
static bool extend_run(struct order *order, struct order_key key, uint64_t number)
{
    struct run *run = order->open;
    bool steps_back = is_earlier(key, order->latest);
    bool is_second = !run->backwards && number == run->number + 1;

    if (steps_back != run->backwards && !is_second)
        return false;
    if (steps_back) {
        note_newest(order);
        run->backwards = true;
        run->key = key;
        run->number = number;
    }
    return true;
}

void order_add(struct order *order, const struct record *record, struct block *block)
{
    struct order_key key = key_after(order, order->latest, record);
    uint32_t at = (uint32_t)(record->body.data - block->data) - RECORD_HEADER_SIZE;
    struct run *run = order->open;

    if (!run || block != run->block || at != run->end || at - run->at >= RUN_SIZE ||
        !extend_run(order, key, record->number)) {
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
    size_t time_end = quick_time_end(order, order->open, order->latest);
    uint64_t latest = order->latest.time, added = 0;

    size = MIN(size, 2 * (size_t)RUN_SIZE - (order->open->end - order->open->at));
    for (uint64_t time; (time = quick_time(at, start + size, time_end)) && time >= latest;
         added++) {
        latest = time;
        at += size_at(at);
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

/* Of the record at `bytes`; size 0 unless that is whole in the `left` bytes. The walk has checked
 * the sizes, but a file can change before it is read again. */
static inline struct record_header checked_header(const struct order *order, const uint8_t *bytes,
                                                  size_t left)
{
    if (LIKELY(left >= RECORD_HEADER_SIZE)) {
        struct record_header header = record_header_at(bytes, order->swap);
        if (LIKELY(header.size >= RECORD_HEADER_SIZE && header.size <= left))
            return header;
    }
    return (struct record_header){0};
}

/* Reverses the order of the records in `fetched`. False unless they fill it exactly. */
static bool turn_round(const struct order *order, struct run *run)
{
    size_t left = run->end - run->at, size;
    uint8_t *turned = xmalloc(left);

    for (const uint8_t *at = run->fetched; (size = checked_header(order, at, left).size);
         at += size) {
        left -= size;
        memcpy(turned + left, at, size);
    }
    free(run->fetched);
    run->fetched = turned;
    return left == 0;
}

/* The run's next record: in place, unless the block has left memory or the run must be turned
 * round. NULL if it could not be read again. */
static inline const uint8_t *first_bytes(struct order *order, struct run *run)
{
    if (LIKELY(run->block->data && !run->backwards))
        return run->block->data + run->at;
    if (!run->fetched) {
        run->fetched = xmalloc(run->end - run->at);
        run->fetched_at = run->at;
        order->failed =
            !block_fetch(order->pool, run->block, run->at, run->end - run->at, run->fetched) ||
            (run->backwards && !turn_round(order, run));
    }
    return order->failed ? NULL : run->fetched + (run->at - run->fetched_at);
}

/* Where the run's next record, of `size` bytes, is in the recording. For messages. */
static inline uint64_t offset_of(const struct run *run, size_t size)
{
    size_t at = UNLIKELY(run->backwards) ? run->end - (run->at - run->fetched_at) - size : run->at;
    return run->block->offset + (run->block->source ? at : 0);
}

static inline bool take_first(struct order *order, const struct run *run, const uint8_t *bytes,
                              struct record *record)
{
    struct record_header header = checked_header(order, bytes, run->end - run->at);

    if (UNLIKELY(header.size == 0)) {
        order->failed = true;
        return false;
    }
    record->header = header;
    record->swap = order->swap;
    record->body.data = bytes + RECORD_HEADER_SIZE;
    record->body.size = header.size - (size_t)RECORD_HEADER_SIZE;
    record->offset = offset_of(run, header.size);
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
    top->number = top->backwards ? top->number - 1 : top->number + 1;
    if (UNLIKELY(top->at == top->end)) {
        destroy_run(order, order->spent);
        order->spent = top;
        top = order->heap.items[--order->heap.count];
    } else if (take_first(order, top, rest, &next)) {
        top->key = key_after(order, top->key, &next);
    }
    replace_top(order, top);
}

static inline struct run *due_run(const struct order *order)
{
    if (!order->heap.count || order->failed || is_earlier(order->limit, order->heap.items[0]->key))
        return NULL;
    return order->heap.items[0];
}

bool order_next(struct order *order, struct record *record, uint64_t *time)
{
    struct run *top = due_run(order);
    const uint8_t *bytes = top ? first_bytes(order, top) : NULL;

    if (!bytes || !take_first(order, top, bytes, record))
        return false;
    *time = top->key.time;
    advance(order, top, bytes + record->header.size, record->header.size);
    return true;
}

/* The top run's records that are earlier than this are due, and go before those of any other run:
 * the second earliest run is always one of the top's two children. */
static inline uint64_t time_of_challenger(const struct order *order, uint64_t epoch)
{
    uint64_t time = order->limit.epoch == epoch ? order->limit.time : UINT64_MAX;

    for (size_t child = 1; child < MIN(order->heap.count, 3); child++)
        if (LIKELY(order->heap.items[child]->key.epoch == epoch))
            time = MIN(time, order->heap.items[child]->key.time);
    return time;
}

/* A sample is taken only if another follows it in its run. That one gives the run its new key, and
 * no run is freed while `samples` points into it. order_next() takes the rest. */
size_t order_next_samples(struct order *order, struct stored_sample *samples, size_t room)
{
    size_t count = 0;

    for (struct run *top; count < room && (top = due_run(order));) {
        const uint8_t *start = first_bytes(order, top), *at = start;
        if (!start)
            break;
        const uint8_t *end = start + (top->end - top->at);
        size_t time_end = quick_time_end(order, top, top->key), count_before = count;
        uint64_t challenger = time_of_challenger(order, top->key.epoch), offset = offset_of(top, 0);
        uint64_t time = quick_time(at, end, time_end), next;

        while (time && (next = quick_time(at + size_at(at), end, time_end))) {
            samples[count++] = (struct stored_sample){
                at, offset + (top->block->source ? (size_t)(at - start) : 0), size_at(at)};
            PREFETCH(at + LOOK_AHEAD);
            PREFETCH(at + LOOK_AHEAD + 64);
            at += size_at(at);
            time = next;
            if (time >= challenger || count == room)
                break;
        }
        if (count == count_before)
            break;
        top->key.time = time;
        top->at += (uint32_t)(at - start);
        top->number += count - count_before;
        replace_top(order, top);
    }
    return count;
}

void order_deinit(struct order *order)
{
    close_run(order);
    vec_for_each (struct run *, run, &order->heap)
        destroy_run(order, *run);
    destroy_run(order, order->spent);
    vec_deinit(&order->heap);
}
