#include "record/writer/history.h"

#include "common/diag.h"
#include "common/memory.h"
#include "record/records.h"
#include "record/system/clock.h"
#include "record/writer/past.h"

struct chunk {
    struct chunk *next;
    size_t start, size; /* The records before `start` have left the window. */
    uint8_t bytes[];
};

struct history {
    uint64_t window, now;
    size_t max_size, size;
    const struct attr *attrs;
    struct chunk *oldest, *newest;
    uint64_t dropped_until; /* The time of the last record that had to go for lack of room. */
    struct past past;
};

struct history *history_create(uint64_t window, size_t max_size, const struct attr *attrs)
{
    struct history *history = xcalloc(1, sizeof *history);

    history->window = window;
    history->max_size = max_size;
    history->attrs = attrs;
    return history;
}

static void drop_oldest_chunk(struct history *history)
{
    struct chunk *chunk = history->oldest;

    history->oldest = chunk->next;
    free(chunk);
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    while (history->oldest)
        drop_oldest_chunk(history);
    past_deinit(&history->past);
    free(history);
}

static void forget_old(struct history *history)
{
    uint64_t window_start = history->now - MIN(history->window, history->now);

    while (history->oldest) {
        struct chunk *chunk = history->oldest;
        struct span record = record_with_payload(chunk->bytes + chunk->start);
        if (record_time(record) > window_start) {
            if (history->size <= history->max_size)
                return;
            history->dropped_until = record_time(record);
        }
        past_add(&history->past, record);
        history->size -= record.size;
        chunk->start += record.size;
        if (chunk->start == chunk->size)
            drop_oldest_chunk(history);
    }
}

void history_add(struct history *history, struct span records, uint64_t now)
{
    if (records.size) {
        struct chunk *chunk = xmalloc(sizeof *chunk + records.size);
        *chunk = (struct chunk){.size = records.size};
        memcpy(chunk->bytes, records.data, records.size);
        *(history->oldest ? &history->newest->next : &history->oldest) = chunk;
        history->newest = chunk;
        history->size += records.size;
    }
    history->now = MAX(history->now, now);
    forget_old(history);
}

bool history_prune(struct history *history)
{
    struct needs needs = {0};

    if (!past_is_overgrown(&history->past))
        return false;
    for (const struct chunk *chunk = history->oldest; chunk; chunk = chunk->next)
        for (size_t at = chunk->start; at < chunk->size; at += header_at(chunk->bytes + at).size)
            past_note_need(&history->past, record_with_payload(chunk->bytes + at), &needs);
    past_prune(&history->past, history->attrs, &needs);
    return true;
}

/* A wait is kept for its end, but what it weighs from before the window would pass for part of it.
 */
static void cut_waits(const struct history *history, struct chunk *chunk)
{
    uint64_t start = MAX(history->now - MIN(history->window, history->now), history->dropped_until);

    for (size_t at = chunk->start; at < chunk->size; at += header_at(chunk->bytes + at).size) {
        uint8_t *record = chunk->bytes + at;
        if (header_at(record).type != RECORD_SAMPLE)
            continue;
        const struct attr *attr = &history->attrs[load_u64(record + SAMPLE_ID_AT) - stored_id(0)];
        uint64_t time = load_u64(record + SAMPLE_TIME_AT);
        if (attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES &&
            (attr->sample_type & SAMPLE_PERIOD) && time > start)
            store_u64(record + SAMPLE_PERIOD_AT,
                      MIN(load_u64(record + SAMPLE_PERIOD_AT), time - start));
    }
}

void history_write(struct history *history, struct output *output)
{
    uint64_t covered = history->now - MIN(history->dropped_until, history->now);

    if (history->dropped_until && covered < history->window)
        warn("%zu KB of memory held only the last %.1f s; raise --max-size, or sample less often",
             history->max_size / 1024, (double)covered / SECOND);
    struct buffer state = {0};
    past_describe(&history->past, history->attrs, &state);
    output_append(output, buffer_span(&state));
    buffer_deinit(&state);
    for (struct chunk *chunk = history->oldest; chunk; chunk = chunk->next) {
        cut_waits(history, chunk);
        output_append(output,
                      (struct span){chunk->bytes + chunk->start, chunk->size - chunk->start});
    }
}
