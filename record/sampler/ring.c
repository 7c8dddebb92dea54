#include "record/sampler/ring.h"

/* For a switch, an exit or a mapping, and the LOST record that may have to go before it. */
enum { SMALL_RECORD_ROOM = 512 };

static size_t place_of(const struct ring *ring, size_t offset)
{
    return ((size_t)ring->tail + offset) & (ring->size - 1);
}

void ring_copy(const struct ring *ring, size_t offset, void *out, size_t size)
{
    size_t start = place_of(ring, offset), before_wrap = MIN(size, ring->size - start);

    memcpy(out, ring->bytes + start, before_wrap);
    memcpy((uint8_t *)out + before_wrap, ring->bytes, size - before_wrap);
}

/* Even a word can wrap. The kernel cuts a stack copy at the top of the address space without
 * padding it, so a record's size need not be a multiple of 8. */
static inline void read_word(const struct ring *ring, size_t offset, void *word)
{
    size_t start = place_of(ring, offset);

    if (LIKELY(ring->size - start >= sizeof(uint64_t)))
        memcpy(word, ring->bytes + start, sizeof(uint64_t));
    else
        ring_copy(ring, offset, word, sizeof(uint64_t));
}

static void peek(struct ring *ring)
{
    ring->next_size = 0;
    if (ring->tail == ring->head)
        return;

    struct record_header header;
    read_word(ring, 0, &header);
    if (UNLIKELY(header.size < sizeof header + TRAILER_SIZE ||
                 header.size > ring->head - ring->tail)) {
        /* No kernel should write this. Starting afresh is better than spinning on it. */
        ring->tail = ring->head;
        positions_release(ring->positions, ring->tail);
        return;
    }
    size_t time_at =
        header.type == RECORD_SAMPLE ? SAMPLE_TIME_AT : (size_t)header.size - TRAILER_TIME_AT;
    read_word(ring, time_at, &ring->next_time);
    ring->next_size = header.size;
}

/* A ring is at its fullest just before the tail moves, here by `size`. */
static void watch_for_gap(struct ring *ring, size_t size, const struct ring_reader *reader)
{
    uint64_t head = positions_head(ring->positions, ring->tail), end = ring->tail + size;

    if (head - ring->tail > ring->size - SMALL_RECORD_ROOM) {
        ring->gap_from = ring->gap_to <= ring->tail ? head : ring->gap_from;
        ring->gap_to = head;
    }
    if (end >= ring->gap_from && end <= ring->gap_to)
        reader->note_gap(reader->context);
}

/* A sample's copy of the stack is mostly room that the kernel had nothing for. That is skipped, so
 * in `out` it holds anything. The sample ends with the size of the room, the room, and what it
 * used. */
static void copy_wrapped(const struct ring *ring, size_t stack_size, uint8_t *out)
{
    enum { WORTH_SKIPPING = 4096 };
    size_t size = ring->next_size, used_at = size - 8;
    struct record_header header;
    uint64_t room = 0, used = 0;

    read_word(ring, 0, &header);
    if (header.type == RECORD_SAMPLE && stack_size >= WORTH_SKIPPING && size > stack_size + 16) {
        read_word(ring, used_at - stack_size - 8, &room);
        read_word(ring, used_at, &used);
    }
    if (room == stack_size && used < room) {
        ring_copy(ring, 0, out, used_at - (size_t)(room - used));
        store_u64(out + used_at, used);
    } else {
        ring_copy(ring, 0, out, size);
    }
}

static void consume_next(struct ring *ring, struct buffer *scratch,
                         const struct ring_reader *reader)
{
    size_t start = place_of(ring, 0);
    struct span record = {ring->bytes + start, ring->next_size};

    if (UNLIKELY(record.size > ring->size - start)) {
        scratch->size = 0;
        copy_wrapped(ring, reader->stack_size, buffer_extend(scratch, record.size));
        record.data = scratch->data;
    }
    reader->consume(reader->context, record);
    if (reader->note_gap)
        watch_for_gap(ring, record.size, reader);
    ring->tail += record.size;
    positions_release(ring->positions, ring->tail);
    peek(ring);
}

/* The heads are read twice, and the merge ends with the last record of the first reading. A cause
 * is published before its effect happens, so the second reading includes the causes of all those.
 * That holds back one round, as Linux perf does, but the round takes only microseconds. */
void rings_merge(struct ring *rings, size_t count, struct buffer *scratch,
                 const struct ring_reader *reader)
{
    for (struct ring *ring = rings; ring < rings + count; ring++)
        ring->due = positions_head(ring->positions, ring->tail);
    for (struct ring *ring = rings; ring < rings + count; ring++) {
        ring->head = positions_head(ring->positions, ring->tail);
        if (ring->head != ring->tail)
            ring->last_fill = (size_t)(ring->head - ring->tail);
        peek(ring);
    }

    for (;;) {
        struct ring *earliest = NULL;
        bool any_due = false;
        for (struct ring *ring = rings; ring < rings + count; ring++) {
            any_due |= ring->tail < ring->due;
            if (ring->next_size && (!earliest || ring->next_time < earliest->next_time))
                earliest = ring;
        }
        if (!any_due || !earliest)
            return;
        consume_next(earliest, scratch, reader);
    }
}

void ring_preview(const struct ring *ring, record_consumer *consume, void *context)
{
    size_t waiting = (size_t)(positions_head(ring->positions, ring->tail) - ring->tail);
    struct buffer record = {0};
    struct record_header header;

    for (size_t at = 0; at < waiting; at += header.size) {
        read_word(ring, at, &header);
        if (header.size < sizeof header + TRAILER_SIZE || header.size > waiting - at)
            break;
        if (header.type == RECORD_SAMPLE)
            continue;
        record.size = 0;
        ring_copy(ring, at, buffer_extend(&record, header.size), header.size);
        consume(context, buffer_span(&record));
    }
    buffer_deinit(&record);
}
