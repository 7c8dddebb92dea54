#include "record/writer/writer.h"

#include <stdatomic.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/system/threads.h"
#include "record/writer/destination.h"
#include "record/writer/history.h"

/* The backlog and the flight recorder each take at most this, and this share of a small device. */
enum { MEMORY_MAX = 32 << 20, MEMORY_SHARE = 16 };
/* The last eighth of the backlog is for mappings and names, without which later samples are mute.
 */
enum { RESERVED_SHARE = 8 };
enum { MALLOC_OVERHEAD = 16 };

struct block {
    struct block *next;
    struct buffer records;
    enum writer_action action;
    uint64_t now;
    bool is_reusable; /* Its buffer is the sampler's, with room for a whole block. */
};

struct writer {
    struct output_settings settings;
    size_t memory_limit, sample_limit;
    pthread_t thread;
    bool is_closed;
    _Atomic enum output_state state;
    atomic_size_t backlog;

    pthread_mutex_t lock; /* Over these four. */
    pthread_cond_t changed;
    struct block *first, *last; /* The first stays until it is done. */
    struct buffer spare;        /* Reused, as fresh pages cost a fault each. */

    /* The thread's own. It has either an output or a history. */
    struct hits *hits;
    struct buffer symbols;
    struct output *output;
    struct history *history;
    bool has_started, has_snapshot;
    struct output_totals totals;
};

static void write_block(struct writer *writer, const struct block *block)
{
    struct output *output = writer->output;

    output_append(output, buffer_span(&writer->symbols));
    output_append(output, buffer_span(&block->records));
    if (block->action == WRITER_CHECKPOINT && output_state(output) == OUTPUT_OK)
        output_checkpoint(output);
    if (block->action == WRITER_PUBLISH)
        output_publish(output, ".old");
    writer->state = block->action == WRITER_CLOSE ? output_close(output, &writer->totals)
                                                  : output_state(output);
}

/* Each takes the file's name, and the one before it is kept. */
static bool write_snapshot(struct writer *writer)
{
    struct output *output = output_open(&writer->settings);
    if (!output)
        return false;

    char *suffix = destination_unused_suffix(writer->settings.path, !writer->has_snapshot);
    output_publish(output, suffix);
    writer->has_snapshot |= output_state(output) == OUTPUT_OK;
    free(suffix);
    history_write(writer->history, output);
    return output_close(output, &writer->totals) == OUTPUT_OK;
}

/* After a failed snapshot it goes on: the next one may find room. */
static void keep_block(struct writer *writer, const struct block *block)
{
    history_add(writer->history, buffer_span(&writer->symbols), block->now);
    history_add(writer->history, buffer_span(&block->records), block->now);
    if (history_prune(writer->history))
        hits_forget(writer->hits);
    writer->has_started |= block->action == WRITER_PUBLISH;
    if (block->action == WRITER_SNAPSHOT && write_snapshot(writer))
        note("wrote a snapshot of %llu samples to %s", (unsigned long long)writer->totals.samples,
             writer->settings.path);
    if (block->action == WRITER_CLOSE && writer->has_started && !write_snapshot(writer))
        writer->state = OUTPUT_FAILED;
}

static struct block *await_block(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (!writer->first)
        pthread_cond_wait(&writer->changed, &writer->lock);
    struct block *block = writer->first;
    pthread_mutex_unlock(&writer->lock);
    return block;
}

static size_t cost_of(const struct block *block)
{
    return sizeof *block + block->records.capacity + 2 * (size_t)MALLOC_OVERHEAD;
}

static void retire_block(struct writer *writer, struct block *block)
{
    writer->backlog -= cost_of(block);
    pthread_mutex_lock(&writer->lock);
    writer->first = block->next;
    if (block->is_reusable && !writer->spare.data) {
        writer->spare = (struct buffer){block->records.data, 0, block->records.capacity};
        block->records = (struct buffer){0};
    }
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
    buffer_deinit(&block->records);
    free(block);
}

static void *work(void *context)
{
    struct writer *writer = context;

    for (bool is_last = false; !is_last;) {
        struct block *block = await_block(writer);
        writer->symbols.size = 0;
        hits_store(writer->hits, &writer->symbols);
        (writer->history ? keep_block : write_block)(writer, block);
        is_last = block->action == WRITER_CLOSE;
        retire_block(writer, block);
    }
    return NULL;
}

static void release(struct writer *writer)
{
    history_destroy(writer->history);
    buffer_deinit(&writer->symbols);
    buffer_deinit(&writer->spare);
    free(writer);
}

static bool open_sink(struct writer *writer, uint64_t window)
{
    struct output_settings *settings = &writer->settings;

    if (!window)
        return (writer->output = output_open(settings)) != NULL;
    size_t size =
        settings->max_size ? (size_t)MIN(settings->max_size, SIZE_MAX) : writer->memory_limit;
    settings->max_size = 0;
    writer->history = history_create(window, size, settings->metadata->attrs.items);
    return destination_check(settings->path);
}

struct writer *writer_create(struct output_settings settings, uint64_t window, struct hits *hits)
{
    struct writer *writer = xmalloc(sizeof *writer);
    size_t limit = (size_t)MIN(machine_memory() / MEMORY_SHARE, MEMORY_MAX);

    *writer = (struct writer){
        .settings = settings,
        .memory_limit = limit,
        .sample_limit = limit - limit / RESERVED_SHARE,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .hits = hits,
    };
    if (open_sink(writer, window) && thread_start(&writer->thread, work, writer))
        return writer;
    if (writer->output)
        output_close(writer->output, &writer->totals);
    release(writer);
    return NULL;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;

    struct buffer nothing = {0};
    if (!writer->is_closed)
        writer_submit(writer, &nothing, WRITER_CLOSE, 0);
    buffer_deinit(&nothing);
    pthread_join(writer->thread, NULL);
    release(writer);
}

/* A writer that keeps up swaps buffers with the sampler. Any block that has to queue is a copy of
 * its own size, or an idle program would fill memory with empty buffers. */
static void take_records(struct writer *writer, struct block *block, struct buffer *records)
{
    if (writer->first) {
        block->records = (struct buffer){xmalloc(records->size + 1), 0, records->size + 1};
        buffer_put(&block->records, records->data, records->size);
        records->size = 0;
    } else {
        block->records = *records;
        block->is_reusable = true;
        *records = writer->spare;
        writer->spare = (struct buffer){0};
    }
}

/* With no records between them, the same request twice does nothing more than once. */
static bool is_repeat(const struct writer *writer, const struct buffer *records,
                      enum writer_action action)
{
    return records->size == 0 && writer->first && writer->first != writer->last &&
           (action == writer->last->action ||
            (action == WRITER_CHECKPOINT && writer->last->action == WRITER_SNAPSHOT));
}

void writer_submit(struct writer *writer, struct buffer *records, enum writer_action action,
                   uint64_t now)
{
    writer->is_closed = action == WRITER_CLOSE;
    pthread_mutex_lock(&writer->lock);
    if (!is_repeat(writer, records, action)) {
        struct block *block = xmalloc(sizeof *block);
        *block = (struct block){.action = action, .now = now};
        take_records(writer, block, records);
        writer->backlog += cost_of(block);
        *(writer->first ? &writer->last->next : &writer->first) = block;
        writer->last = block;
    }
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
}

void writer_wait(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->first)
        pthread_cond_wait(&writer->changed, &writer->lock);
    pthread_mutex_unlock(&writer->lock);
}

bool writer_is_behind(struct writer *writer)
{
    return atomic_load_explicit(&writer->backlog, memory_order_relaxed) > writer->sample_limit;
}

bool writer_is_full(struct writer *writer)
{
    return atomic_load_explicit(&writer->backlog, memory_order_relaxed) > writer->memory_limit;
}

enum output_state writer_state(struct writer *writer)
{
    return atomic_load_explicit(&writer->state, memory_order_relaxed);
}

struct output_totals writer_totals(const struct writer *writer)
{
    return writer->totals;
}
