#include "record/sampler/sampler.h"

#include "record/events/counters.h"
#include "record/records.h"
#include "record/system/clock.h"
#include "record/system/maps.h"

/* Large enough for gzip and flash, and below the size for which malloc() calls the kernel. */
enum { BLOCK_SIZE = 60 << 10, BLOCK_ROOM = 64 << 10 };
enum { AUX_FLAGS_AT = 24, AUX_TRUNCATED = 1 };

/* A thread that stays blocked gets a sample this often, so that a killed recording has its time. */
#define LONG_BLOCK (400 * MILLISECOND)

/* Takes the page faults of a new buffer at once, which for the first two is before the run. */
static void prepare_block(struct buffer *block)
{
    if (!block->data)
        buffer_put_zeros(block, BLOCK_ROOM);
    block->size = 0;
}

static void submit(struct sampler *sampler, enum writer_action action, uint64_t now)
{
    writer_submit(sampler->writer, &sampler->out, action, now);
    prepare_block(&sampler->out);
}

void sampler_init(struct sampler *sampler, const struct plan *plan, struct binaries *binaries,
                  struct hits *hits, struct writer *writer)
{
    *sampler = (struct sampler){
        .plan = plan,
        .binaries = binaries,
        .hits = hits,
        .writer = writer,
        .follows_switches = plan->events.items[0].attr.flags & ATTR_CONTEXT_SWITCH,
        .clock_offset = INT64_MIN,
    };
    prepare_block(&sampler->out);
    for (uint32_t i = 0; i < plan->events.count; i++) {
        const struct event *event = &plan->events.items[i];
        vec_for_each (const struct counter, counter, &event->counters)
            if (key_set_intern(&sampler->ids, counter_read(event, counter).id, 0) ==
                sampler->event_of_ids.count)
                vec_push(&sampler->event_of_ids, i);
    }
    if (plan->call_graph == CALL_GRAPH_UNWIND)
        stacks_init(&sampler->stacks, binaries, hits);
}

void sampler_deinit(struct sampler *sampler)
{
    buffer_deinit(&sampler->out);
    key_set_deinit(&sampler->ids);
    vec_deinit(&sampler->event_of_ids);
    tasks_deinit(&sampler->tasks);
    stacks_deinit(&sampler->stacks);
    off_cpu_deinit(&sampler->off_cpu);
}

static uint64_t now_on_record_clock(const struct sampler *sampler)
{
    if (sampler->plan->clock != CLOCK_PERF)
        return clock_read(sampler->plan->clock);
    return sampler->newest_time ? clock_now() + (uint64_t)sampler->clock_offset : 0;
}

/* The tracker's records count as the first event's. */
static uint32_t event_of(const struct sampler *sampler, uint64_t id)
{
    uint32_t place = key_set_find(&sampler->ids, id, 0);
    return place == NO_ID ? 0 : sampler->event_of_ids.items[place];
}

static void note_hit(struct sampler *sampler, const struct address_space *space, uint64_t context,
                     uint64_t address)
{
    if (context == CONTEXT_KERNEL || context == CONTEXT_USER)
        hits_add(sampler->hits, context == CONTEXT_USER ? space : NULL, address);
}

static void note_hits(struct sampler *sampler, const struct address_space *space, unsigned mode,
                      const struct sample *sample)
{
    uint64_t context = mode == MODE_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER;
    bool is_return_address = false;

    sampler->saw_kernel |= mode == MODE_KERNEL;
    note_hit(sampler, space, context, sample->ip);
    for (size_t i = 0; i < sample->chain.count; i++) {
        uint64_t entry = words_at(sample->chain, i);
        if (entry >= CONTEXT_FIRST_MARKER)
            context = entry;
        else
            note_hit(sampler, space, context, entry - is_return_address);
        is_return_address = entry < CONTEXT_FIRST_MARKER;
    }
    for (size_t i = 0; i < sample->branches.count; i += i % 3 ? 2 : 1) {
        uint64_t address = words_at(sample->branches, i);
        hits_add(sampler->hits, address_space_find(space, address) ? space : NULL, address);
    }
}

/* Where the sample goes, or NULL. */
static struct buffer *route(struct sampler *sampler, const struct event *event,
                            const struct task *task, const struct sample *sample)
{
    /* Without switch records, a thread's next sample is the first sign that it runs again. */
    if (event->kind == EVENT_OFF_CPU || !sampler->follows_switches)
        off_cpu_release(&sampler->off_cpu, sample->tid, sample->time, &sampler->out);
    if (UNLIKELY(writer_is_behind(sampler->writer))) {
        sampler->dropped++;
        return NULL;
    }
    if (event->kind != EVENT_OFF_CPU)
        return &sampler->out;
    /* The idle task waits for nothing, and a thread that has ended never comes back. */
    if (sample->tid <= 0 || task->exit)
        return NULL;
    return off_cpu_hold(&sampler->off_cpu, sample->tid, sample->time);
}

static void take_sample(struct sampler *sampler, struct span record)
{
    uint16_t misc = header_at(record.data).misc;
    uint32_t index = event_of(sampler, load_u64(record.data + SAMPLE_ID_AT));
    const struct event *event = &sampler->plan->events.items[index];
    struct cursor body = record_body(record);
    struct sample sample;

    if (!sample_decode(&event->attr, &body, &sample))
        return;
    const struct task *task = tasks_get(&sampler->tasks, sample.pid, sample.tid);
    const struct address_space *space = &task->process->space;
    struct buffer *out = route(sampler, event, task, &sample);
    if (!out)
        return;

    note_hits(sampler, space, misc & MISC_MODE_MASK, &sample);
    const struct walk *walk = NULL;
    if (sampler->stacks.unwinder && sample.user_registers.abi != REGISTERS_NONE)
        walk = stacks_walk(&sampler->stacks, space, &sample, &sampler->out);

    size_t start = out->size;
    if (walk)
        stacks_encode(&sampler->stacks, walk, &event->attr, record, &sample, out);
    else if (sample.user_stack.data)
        sample_encode(&event->attr, &sample, misc, out); /* Without the room that it did not use. */
    else
        buffer_put(out, record.data, record.size);
    store_u64(out->data + start + SAMPLE_ID_AT, stored_id(index));
}

/* Returns whether the record is worth storing. */
static bool take_map(struct sampler *sampler, struct span record)
{
    struct cursor body = record_body(record);
    struct map_record map;

    if (!map_record_decode(header_at(record.data), &body, &map))
        return false;
    if (!map.executable)
        return is_file_path(map.path);

    uint64_t time = record_time(record), now = now_on_record_clock(sampler);
    uint64_t age = time && time < now ? now - time : 0;
    const struct binary *binary =
        binaries_identify(sampler->binaries, &map, clock_read(CLOCK_REALTIME) - age, &sampler->out);
    sampler->saw_thumb |= (binary->elf.entry & machine_of_elf(binary->elf.machine)->thumb_bit) != 0;
    tasks_apply_map(&sampler->tasks, &map, binary->id);
    return true;
}

/* A thread that was preempted could have run, so it was not blocked. */
static void take_switch(struct sampler *sampler, struct span record)
{
    uint16_t misc = header_at(record.data).misc;
    int32_t tid = (int32_t)load_u32(record.data + record.size - TRAILER_TID_AT);

    if (!(misc & MISC_SWITCH_OUT))
        off_cpu_release(&sampler->off_cpu, tid, record_time(record), &sampler->out);
    else if (misc & MISC_SWITCH_PREEMPTED)
        off_cpu_release(&sampler->off_cpu, tid, 0, NULL);
}

static void take_other(struct sampler *sampler, struct span record)
{
    uint32_t type = header_at(record.data).type;
    uint32_t event = event_of(sampler, load_u64(record.data + record.size - TRAILER_ID_AT));

    switch (type) {
    case RECORD_MMAP:
    case RECORD_MMAP2:
        if (!take_map(sampler, record))
            return;
        break;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        take_switch(sampler, record);
        if (!(sampler->plan->tracker.attr.flags & ATTR_CONTEXT_SWITCH))
            return;
        break;
    case RECORD_EXIT:
        take_switch(sampler, record); /* It runs, as after a switch to it. */
        break;
    case RECORD_LOST:
        sampler->lost_in_rings += lost_record_count(record);
        break;
    case RECORD_THROTTLE:
        sampler->throttles++;
        break;
    case RECORD_AUX:
        sampler->trace_gaps += load_u64(record.data + AUX_FLAGS_AT) & AUX_TRUNCATED;
        break;
    default:
        break;
    }
    tasks_follow(&sampler->tasks, record);

    uint8_t *copy = memcpy(buffer_extend(&sampler->out, record.size), record.data, record.size);
    store_u64(copy + record.size - TRAILER_ID_AT, stored_id(event));
    if (type == RECORD_LOST)
        store_u64(copy + sizeof(struct record_header), stored_id(event));
}

void sampler_take(void *context, struct span record)
{
    struct sampler *sampler = context;

    sampler->round_is_empty = false;
    sampler->newest_time = MAX(sampler->newest_time, record_time(record));
    (header_at(record.data).type == RECORD_SAMPLE ? take_sample : take_other)(sampler, record);
    if (sampler->out.size >= BLOCK_SIZE)
        submit(sampler, WRITER_GO_ON, sampler->newest_time);
}

static void store_lost(struct sampler *sampler, uint64_t count)
{
    size_t start = record_begin(&sampler->out, RECORD_LOST, 0);
    struct sample trailer = {.time = sampler->newest_time, .id = stored_id(0)};

    buffer_put(&sampler->out, (uint64_t[]){trailer.id, count}, 16);
    trailer_encode(&sampler->plan->tracker.attr, &trailer, &sampler->out);
    record_end(&sampler->out, start);
}

void sampler_end_round(struct sampler *sampler)
{
    if (sampler->round_is_empty)
        return;
    if (sampler->dropped > sampler->dropped_and_stored)
        store_lost(sampler, sampler->dropped - sampler->dropped_and_stored);
    sampler->dropped_and_stored = sampler->dropped;
    record_end(&sampler->out, record_begin(&sampler->out, RECORD_FINISHED_ROUND, 0));
    sampler->round_is_empty = true;

    /* No record comes from the future, so the freshest one gives the best estimate. */
    if (sampler->plan->clock == CLOCK_PERF && sampler->newest_time) {
        int64_t offset = (int64_t)(sampler->newest_time - clock_now());
        sampler->clock_offset = MAX(sampler->clock_offset, offset);
    }
}

void sampler_stop(struct sampler *sampler)
{
    off_cpu_settle(&sampler->off_cpu, now_on_record_clock(sampler), 0, &sampler->out);
    off_cpu_deinit(&sampler->off_cpu);
}

static uint64_t lost_by(const struct event *event)
{
    uint64_t lost = 0;

    vec_for_each (const struct counter, counter, &event->counters)
        lost += counter_read(event, counter).lost;
    return lost;
}

void sampler_store_hidden_loss(struct sampler *sampler)
{
    uint64_t lost = lost_by(&sampler->plan->tracker);

    vec_for_each (const struct event, event, &sampler->plan->events)
        lost += lost_by(event);
    if (lost > sampler->lost_in_rings)
        store_lost(sampler, lost - sampler->lost_in_rings);
}

void sampler_flush(struct sampler *sampler, enum writer_action action)
{
    uint64_t now = now_on_record_clock(sampler);

    if (!writer_is_behind(sampler->writer))
        off_cpu_settle(&sampler->off_cpu, now, action == WRITER_SNAPSHOT ? 0 : LONG_BLOCK,
                       &sampler->out);
    submit(sampler, action, now);
}
