#include "record/sampler/sampler.h"

#include "common/perf/extension.h"
#include "record/caveats.h"
#include "record/events/counters.h"
#include "record/records.h"
#include "record/system/clock.h"
#include "record/targets/existing.h"
#include "record/targets/processes.h"

/* Large enough for gzip and flash, and below the size for which malloc() calls the kernel. */
enum { BLOCK_SIZE = 60 << 10, BLOCK_ROOM = 64 << 10 };
enum { TASKS_BEFORE_SWEEP = 2 * TASKS_DEAD_KEPT };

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
    mappings_begin_block(&sampler->mappings);
}

void sampler_submit_if_full(struct sampler *sampler)
{
    if (sampler->out.size >= BLOCK_SIZE)
        submit(sampler, WRITER_GO_ON, sampler->newest_time);
}

void sampler_init(struct sampler *sampler, const struct plan *plan, const struct rings *rings,
                  struct binaries *binaries, struct hits *hits, struct writer *writer)
{
    *sampler = (struct sampler){
        .plan = plan,
        .binaries = binaries,
        .hits = hits,
        .writer = writer,
        .follows_switches =
            (plan->events.items[0].attr.flags | plan->tracker.attr.flags) & ATTR_CONTEXT_SWITCH,
        .clock_offset = INT64_MIN,
        .mappings = {plan, rings, binaries, &sampler->tasks, .out = &sampler->out},
    };
    const struct event *preempted = event_list_find(&plan->events, EVENT_PREEMPTED);
    sampler->preempted_id = preempted ? stored_id((size_t)(preempted - plan->events.items)) : 0;
    prepare_block(&sampler->out);
    sampler_learn_ids(sampler);
    if (plan->call_graph == CALL_GRAPH_UNWIND)
        stacks_init(&sampler->stacks, binaries, hits);
}

void sampler_deinit(struct sampler *sampler)
{
    buffer_deinit(&sampler->out);
    key_map_deinit(&sampler->owners);
    key_set_deinit(&sampler->stirred);
    new_commands_deinit(&sampler->new_commands);
    escapes_deinit(&sampler->escapes);
    tasks_deinit(&sampler->tasks);
    stacks_deinit(&sampler->stacks);
    off_cpu_deinit(&sampler->off_cpu);
}

uint64_t sampler_now(const struct sampler *sampler)
{
    if (sampler->plan->clock != CLOCK_PERF)
        return clock_read(sampler->plan->clock);
    return sampler->newest_time ? clock_now() + (uint64_t)sampler->clock_offset : 0;
}

static void store_break(struct sampler *sampler, uint64_t time)
{
    if (sampler->plan->events.items[0].kind != EVENT_OFF_CPU)
        return;
    size_t start = extension_begin(&sampler->out, EXTENSION_BREAK);
    buffer_put_u64(&sampler->out, time);
    record_end(&sampler->out, start);
}

static void cut_waits(struct sampler *sampler, uint64_t time)
{
    off_cpu_settle(&sampler->off_cpu, time, 0, &sampler->out);
    off_cpu_deinit(&sampler->off_cpu);
    store_break(sampler, time);
}

uint64_t sampler_start(struct sampler *sampler)
{
    uint64_t now = sampler_now(sampler);

    store_break(sampler, now);
    sampler->is_sampling = sampler->is_starting = true;
    return now;
}

void sampler_settle_in(struct sampler *sampler)
{
    sampler->is_starting = false;
    key_set_deinit(&sampler->stirred);
}

void sampler_begin_round(struct sampler *sampler)
{
    sampler->round_start = sampler_now(sampler);
}

/* Those of processes that have an origin are left out if `only_bystanders`. */
static void describe_mappings(struct sampler *sampler, bool only_bystanders)
{
    vec_for_each (struct task *, task, &sampler->tasks.all) {
        if ((*task)->tid == (*task)->process->pid && !(only_bystanders && (*task)->origin))
            mappings_describe(&sampler->mappings, (*task)->process);
        sampler_submit_if_full(sampler);
    }
}

void sampler_describe_existing(struct sampler *sampler, const struct target *target)
{
    existing_tasks_describe(target, &sampler->plan->tracker.attr, sampler_take, sampler);
    describe_mappings(sampler, false);
}

void sampler_describe_bystanders(struct sampler *sampler)
{
    existing_bystanders_describe(&sampler->plan->tracker.attr, sampler_take, sampler);
    describe_mappings(sampler, true);
}

/* Any blocked thread may have woken unseen, so each wait counts only up to here. */
static void cut_waits_short(struct sampler *sampler)
{
    if (sampler->off_cpu.threads.count)
        caveat("wake-ups may have been lost, so the waits that were under way then are cut short");
    if (!sampler->is_in_gap && !writer_is_full(sampler->writer))
        cut_waits(sampler, sampler->newest_time);
    off_cpu_deinit(&sampler->off_cpu);
    sampler->is_in_gap = true;
}

void sampler_note_gap(void *context)
{
    struct sampler *sampler = context;
    uint64_t now = MAX(sampler_now(sampler), sampler->newest_time + 1);

    if (sampler->mappings.doubt_until <= sampler->newest_time)
        mappings_note_loss(&sampler->mappings, now, now);
    cut_waits_short(sampler);
}

void sampler_note_blind_spot(struct sampler *sampler)
{
    mappings_doubt(&sampler->mappings, sampler_now(sampler));
    cut_waits_short(sampler);
}

/* A task whose EXIT was lost would stay for ever, here and in the flight recorder. Sweeping only
 * when their number has doubled keeps the cost for each constant. */
static void sweep_tasks(struct sampler *sampler)
{
    struct buffer exits = {0};

    if (sampler->tasks.all.count < 2 * sampler->tasks_after_sweep + TASKS_BEFORE_SWEEP)
        return;
    vec_for_each (struct task *, entry, &sampler->tasks.all) {
        struct sample trailer = {.pid = (*entry)->process->pid,
                                 .tid = (*entry)->tid,
                                 .time = sampler->newest_time,
                                 .id = stored_id(0)};
        if (!(*entry)->exit && trailer.tid > 0 && !thread_exists(trailer.tid))
            exit_record_encode(&sampler->plan->tracker.attr, &trailer, &exits);
    }
    for (size_t at = 0; at < exits.size; at += header_at(exits.data + at).size)
        tasks_follow(&sampler->tasks, record_with_payload(exits.data + at));
    buffer_put(&sampler->out, exits.data, exits.size);
    buffer_deinit(&exits);
    sampler->tasks_after_sweep = sampler->tasks.all.count;
}

void sampler_store_loss(struct sampler *sampler, uint32_t type, uint64_t count)
{
    struct sample trailer = {.time = MAX(sampler->newest_time, 1), .id = stored_id(0)};

    loss_record_encode(type, count, &sampler->plan->tracker.attr, &trailer, &sampler->out);
}

static void store_dropped(struct sampler *sampler)
{
    if (sampler->dropped > sampler->dropped_and_stored)
        sampler_store_loss(sampler, RECORD_LOST, sampler->dropped - sampler->dropped_and_stored);
    sampler->dropped_and_stored = sampler->dropped;
}

void sampler_end_round(struct sampler *sampler)
{
    uint64_t now = clock_now();

    sampler->binaries->round++;
    sampler->is_in_gap = false;
    escapes_check(&sampler->escapes, &sampler->tasks);
    unused_binaries_drop(&sampler->unused, sampler->binaries, &sampler->tasks, sampler->hits, now);
    new_commands_describe(&sampler->new_commands, &sampler->tasks, &sampler->plan->tracker.attr,
                          (struct sample){.time = sampler->newest_time}, sampler_take, sampler);
    /* Rounds merge while the writer is behind, or their ends would pile up, and while samples may
     * still come that are dated at the start. */
    if (sampler->round_is_empty || sampler->is_starting || writer_is_behind(sampler->writer))
        return;
    store_dropped(sampler);
    sweep_tasks(sampler);
    record_end(&sampler->out, record_begin(&sampler->out, RECORD_FINISHED_ROUND, 0));
    sampler->round_is_empty = true;
    if (sampler->stacks.unwinder)
        device_unwinder_end_round(sampler->stacks.unwinder);
    if (hits_end_round(sampler->hits, now))
        submit(sampler, WRITER_GO_ON, sampler->newest_time);

    /* No record comes from the future, so the freshest one gives the best estimate. */
    if (sampler->plan->clock == CLOCK_PERF && sampler->newest_time) {
        int64_t offset = (int64_t)(sampler->newest_time - now);
        sampler->clock_offset = MAX(sampler->clock_offset, offset);
    }
}

void sampler_stop(struct sampler *sampler)
{
    cut_waits(sampler, sampler_now(sampler));
    sampler->is_sampling = false;
}

uint64_t sampler_hidden_loss(const struct sampler *sampler)
{
    uint64_t lost = counters_lost(&sampler->plan->tracker);

    vec_for_each (const struct event, event, &sampler->plan->events)
        lost += counters_lost(event);
    return lost - MIN(lost, sampler->lost_in_rings);
}

void sampler_store_hidden_loss(struct sampler *sampler)
{
    uint64_t lost = sampler_hidden_loss(sampler);

    if (lost)
        sampler_store_loss(sampler, RECORD_LOST, lost);
    sampler->lost_in_rings += lost;
}

void sampler_flush(struct sampler *sampler, enum writer_action action)
{
    uint64_t now = sampler_now(sampler);

    if (!writer_is_behind(sampler->writer))
        off_cpu_settle(&sampler->off_cpu, sampler->round_start,
                       action == WRITER_SNAPSHOT ? 0 : LONG_BLOCK, &sampler->out);
    if (action == WRITER_CLOSE)
        store_dropped(sampler);
    caveats_store(&sampler->out);
    submit(sampler, action, now);
}
