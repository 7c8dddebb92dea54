#include "record/writer/writer.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/writer/destination.h"
#include "record/writer/history.h"

/* The backlog and the flight recorder each take at most this, and this share of a small device. */
enum { MEMORY_MAX = 32 << 20, MEMORY_SHARE = 16 };
enum { THREAD_STACK_SIZE = 256 << 10 };

struct block {
    struct block *next;
    struct buffer records;
    enum writer_action action;
    uint64_t now;
};

struct writer {
    struct output_settings settings;
    size_t memory_limit;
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
    bool has_started;
    unsigned snapshots;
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

/* Each takes the file's name. The one before it, from the same run, gets its number added. */
static bool write_snapshot(struct writer *writer)
{
    struct output *output = output_open(&writer->settings);
    if (!output)
        return false;

    char *suffix = writer->snapshots ? xformat(".%u", writer->snapshots) : xstrdup(".old");
    output_publish(output, suffix);
    writer->snapshots += output_state(output) == OUTPUT_OK;
    free(suffix);
    history_write(writer->history, output);
    return output_close(output, &writer->totals) == OUTPUT_OK;
}

/* After a failed snapshot it goes on: the next one may find room. */
static void keep_block(struct writer *writer, const struct block *block)
{
    history_add(writer->history, buffer_span(&writer->symbols), block->now);
    history_add(writer->history, buffer_span(&block->records), block->now);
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

static void retire_block(struct writer *writer, struct block *block)
{
    writer->backlog -= block->records.size;
    pthread_mutex_lock(&writer->lock);
    writer->first = block->next;
    if (!writer->spare.data) {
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

static bool start_thread(struct writer *writer)
{
    pthread_attr_t attributes;
    sigset_t blocked, before;

    /* Signals are the main thread's, except the one that a truncated binary raises. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
    int error = pthread_create(&writer->thread, &attributes, work, writer);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error || fail("cannot start a thread: %s; see `ulimit -u`", strerror(error));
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

    *writer = (struct writer){
        .settings = settings,
        .memory_limit = (size_t)MIN(machine_memory() / MEMORY_SHARE, MEMORY_MAX),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .hits = hits,
    };
    if (open_sink(writer, window) && start_thread(writer))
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

void writer_submit(struct writer *writer, struct buffer *records, enum writer_action action,
                   uint64_t now)
{
    struct block *block = xmalloc(sizeof *block);

    *block = (struct block){.records = *records, .action = action, .now = now};
    writer->is_closed = action == WRITER_CLOSE;
    writer->backlog += records->size;

    pthread_mutex_lock(&writer->lock);
    *(writer->first ? &writer->last->next : &writer->first) = block;
    writer->last = block;
    *records = writer->spare;
    writer->spare = (struct buffer){0};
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
