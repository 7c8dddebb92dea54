#include "record/sampler/off_cpu.h"

#include "record/records.h"

static uint32_t hash_tid(int32_t tid)
{
    return hash_finish((uint32_t)tid);
}

struct buffer *off_cpu_hold(struct off_cpu *off_cpu, int32_t tid, uint64_t time)
{
    hash_index_add(&off_cpu->by_tid, hash_tid(tid), off_cpu->threads.count);
    vec_push(&off_cpu->threads, (struct blocked_thread){.tid = tid, .since = time});
    return &vec_last(&off_cpu->threads)->sample;
}

/* It gets the time of the end, which keeps the file in order. */
static void store_until(struct blocked_thread *thread, uint64_t time, struct buffer *out)
{
    if (time <= thread->since)
        return;
    store_u64(thread->sample.data + SAMPLE_TIME_AT, time);
    store_u64(thread->sample.data + SAMPLE_PERIOD_AT, time - thread->since);
    buffer_put(out, thread->sample.data, thread->sample.size);
    thread->since = time;
}

static void remove_at(struct off_cpu *off_cpu, uint32_t place)
{
    struct blocked_thread *threads = off_cpu->threads.items;
    uint32_t last = (uint32_t)--off_cpu->threads.count;

    hash_index_remove(&off_cpu->by_tid, hash_tid(threads[place].tid), place);
    buffer_deinit(&threads[place].sample);
    if (place != last) {
        threads[place] = threads[last];
        hash_index_remove(&off_cpu->by_tid, hash_tid(threads[place].tid), last);
        hash_index_add(&off_cpu->by_tid, hash_tid(threads[place].tid), place);
    }
}

static struct blocked_thread *find(const struct off_cpu *off_cpu, int32_t tid)
{
    struct hash_probe probe = hash_index_probe(&off_cpu->by_tid, hash_tid(tid));

    while (hash_index_next(&off_cpu->by_tid, &probe))
        if (off_cpu->threads.items[probe.id].tid == tid)
            return &off_cpu->threads.items[probe.id];
    return NULL;
}

void off_cpu_relabel(struct off_cpu *off_cpu, int32_t tid, uint64_t id)
{
    struct blocked_thread *thread = find(off_cpu, tid);

    if (thread)
        store_u64(thread->sample.data + SAMPLE_ID_AT, id);
}

void off_cpu_settle_thread(struct off_cpu *off_cpu, int32_t tid, uint64_t now, struct buffer *out)
{
    struct blocked_thread *thread = find(off_cpu, tid);

    if (thread)
        store_until(thread, now, out);
}

void off_cpu_release(struct off_cpu *off_cpu, int32_t tid, uint64_t time, struct buffer *out)
{
    struct blocked_thread *thread = find(off_cpu, tid);

    if (!thread)
        return;
    if (out)
        store_until(thread, time, out);
    remove_at(off_cpu, (uint32_t)(thread - off_cpu->threads.items));
}

void off_cpu_settle(struct off_cpu *off_cpu, uint64_t now, uint64_t least, struct buffer *out)
{
    vec_for_each (struct blocked_thread, thread, &off_cpu->threads)
        if (thread->since + least <= now)
            store_until(thread, now, out);
}

void off_cpu_deinit(struct off_cpu *off_cpu)
{
    vec_for_each (struct blocked_thread, thread, &off_cpu->threads)
        buffer_deinit(&thread->sample);
    vec_deinit(&off_cpu->threads);
    hash_index_deinit(&off_cpu->by_tid);
}
