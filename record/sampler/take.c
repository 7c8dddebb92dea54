/* The part of sampler.h that takes each record from the kernel, and makes the file's of it. */
#include "record/sampler/sampler.h"

#include "record/caveats.h"
#include "record/events/counters.h"
#include "record/records.h"
#include "record/sampler/bystanders.h"
#include "record/symbols/jit_callers.h"

enum { AUX_FLAGS_AT = 24, AUX_TRUNCATED = 1 };
enum { OUTSIDER_PID = 1 << 22 }; /* The first that Linux never gives out. */

/* What a descriptor was opened for. The copies that new threads inherit share its id. */
struct id_owner {
    uint32_t event; /* The tracker's records count as the first event's. */
    int32_t tid;
};

static void learn_ids_of(struct sampler *sampler, const struct event *event, uint32_t index)
{
    vec_for_each (const struct counter, counter, &event->counters)
        key_map_add(&sampler->owners, counter_read(event, counter).id, 0,
                    (struct id_owner){index, counter->tid});
}

void sampler_learn_ids(struct sampler *sampler)
{
    const struct plan *plan = sampler->plan;

    key_map_deinit(&sampler->owners);
    sampler->sample.id = 0;
    learn_ids_of(sampler, &plan->tracker, 0);
    for (uint32_t i = 0; i < plan->events.count; i++)
        learn_ids_of(sampler, &plan->events.items[i], i);
}

static struct id_owner owner_of(const struct sampler *sampler, uint64_t id)
{
    const struct id_owner *owner = key_map_find(&sampler->owners, id, 0);
    return owner ? *owner : (struct id_owner){0};
}

static void note_hit(struct sampler *sampler, const struct address_space *space, uint64_t context,
                     uint64_t address)
{
    if (context == CONTEXT_USER)
        hits_add(sampler->hits, space, address);
    else if (context == CONTEXT_KERNEL)
        hits_add_in_kernel(sampler->hits, address, sampler->newest_time - 1,
                           &sampler->plan->tracker.attr, &sampler->out);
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

static void note_running(struct sampler *sampler, int32_t tid, uint64_t time)
{
    if (sampler->off_cpu.threads.count)
        off_cpu_release(&sampler->off_cpu, tid, time, &sampler->out);
    if (UNLIKELY(sampler->is_starting))
        key_set_intern(&sampler->stirred, (uint32_t)tid, 0);
}

/* Where the sample goes, or NULL. */
static struct buffer *route(struct sampler *sampler, const struct event *event,
                            const struct sample *sample)
{
    /* Without switch records, a thread's next sample is the first sign that it runs again. */
    if (event->kind == EVENT_OFF_CPU || !sampler->follows_switches)
        note_running(sampler, sample->tid, sample->time);
    if (event->woken_at && sampler->may_lose_processes &&
        !wake_up_concerns(&sampler->tasks, event, sample))
        return NULL;
    if (UNLIKELY(writer_is_behind(sampler->writer))) {
        sampler->dropped++;
        return NULL;
    }
    if (event->kind != EVENT_OFF_CPU)
        return &sampler->out;
    /* The idle task waits for nothing, and a thread that has ended never comes back. */
    const struct task *task = tasks_find(&sampler->tasks, sample->tid);
    if (sample->tid <= 0 || (task && task->exit) || sampler->is_in_gap)
        return NULL;
    return off_cpu_hold(&sampler->off_cpu, sample->tid, sample->time);
}

static void drop_user_side(struct sample *sample)
{
    sample->user_registers = (struct registers){0};
    sample->user_stack = (struct span){0};
}

/* Only a process has a user side, so this is not the idle task. We cannot read its maps, which
 * makes its stack worthless. */
static bool relabel_outsider(struct sample *sample, unsigned mode)
{
    if (sample->tid != 0 || (mode != MODE_USER && sample->user_registers.abi == REGISTERS_NONE))
        return false;
    sample->pid = sample->tid = OUTSIDER_PID;
    drop_user_side(sample);
    return true;
}

/* Into `sampler->sample`. Returns the index of its event, or NO_ID if it is damaged. */
static uint32_t decode_sample(struct sampler *sampler, struct span record)
{
    const struct event *events = sampler->plan->events.items;
    uint64_t id = load_u64(record.data + SAMPLE_ID_AT);
    struct cursor body = record_body(record);

    if (id != sampler->sample.id || !id) {
        sampler->sample_event = owner_of(sampler, id).event;
        sampler->sample = (struct sample){0};
    }
    return sample_decode_next(&events[sampler->sample_event].attr, &body, &sampler->sample)
               ? sampler->sample_event
               : NO_ID;
}

static void take_sample(struct sampler *sampler, struct span record)
{
    uint16_t misc = header_at(record.data).misc;
    uint32_t index = decode_sample(sampler, record);
    if (index == NO_ID)
        return;

    const struct event *event = &sampler->plan->events.items[index];
    struct sample *sample = &sampler->sample;
    struct buffer *out = route(sampler, event, sample);
    sampler->samples_taken++;
    if (!out)
        return;
    struct task *task = tasks_get(&sampler->tasks, sample->pid, sample->tid);
    if (UNLIKELY(mappings_are_doubtful(&sampler->mappings, task->process, sample->time)))
        mappings_reread(&sampler->mappings, task, sample->time, sampler_now(sampler));
    const struct address_space *space = &task->process->space;

    bool is_changed = sampler->has_outsiders && relabel_outsider(sample, misc & MISC_MODE_MASK);
    if (event->woken_at && wake_up_is_interrupt(sample)) {
        drop_user_side(sample);
        is_changed = true;
    }
    note_hits(sampler, space, misc & MISC_MODE_MASK, sample);
    const struct walk *walk = NULL;
    if (sampler->stacks.unwinder && sample->user_registers.abi != REGISTERS_NONE)
        walk = stacks_walk(&sampler->stacks, space, &event->attr, sample, &sampler->out);
    if (sample->user_stack.size &&
        (!walk || (walk->end != STACK_WHOLE && !stack_end_is_final(walk->end))))
        jit_callers_note(sampler->hits, sampler->binaries, space, sample);

    size_t start = out->size;
    if (walk)
        stacks_encode(&sampler->stacks, walk, &event->attr, record, sample, out);
    else if (sample->user_stack.data || is_changed)
        sample_encode(&event->attr, sample, misc, out); /* Without the room that it did not use. */
    else
        buffer_put(out, record.data, record.size);
    store_u64(out->data + start + SAMPLE_ID_AT, stored_id(index));
}

/* A thread that was preempted could have run, so it was not blocked. */
static void take_switch(struct sampler *sampler, struct span record)
{
    uint16_t misc = header_at(record.data).misc;
    int32_t tid = (int32_t)load_u32(record.data + record.size - TRAILER_TID_AT);

    if (!(misc & MISC_SWITCH_OUT))
        note_running(sampler, tid, record_time(record));
    else if ((misc & MISC_SWITCH_PREEMPTED) && sampler->preempted_id)
        off_cpu_relabel(&sampler->off_cpu, tid, sampler->preempted_id);
    else if (misc & MISC_SWITCH_PREEMPTED)
        off_cpu_release(&sampler->off_cpu, tid, 0, NULL);
}

/* Those of all outsiders would be taken for one process's. Each of these starts with a pid. */
static bool describes_outsider(struct span record)
{
    uint32_t type = header_at(record.data).type;

    return (type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_COMM ||
            type == RECORD_FORK || type == RECORD_EXIT) &&
           load_u32(record.data + sizeof(struct record_header)) == 0;
}

static void note_exit(struct sampler *sampler, struct span record)
{
    struct cursor body = record_body(record);
    struct fork_record exit;

    take_switch(sampler, record); /* It runs, as after a switch to it. */
    if (sampler->may_lose_processes && fork_record_decode(header_at(record.data), &body, &exit) &&
        exit.pid == exit.tid)
        escapes_note_exit(&sampler->escapes, exit.pid);
}

/* What must be known even of a record that cannot be stored. Returns whether the file wants it. */
static bool observe(struct sampler *sampler, struct span record)
{
    switch (header_at(record.data).type) {
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        take_switch(sampler, record);
        return sampler->plan->stores_switches;
    case RECORD_EXIT:
        note_exit(sampler, record);
        break;
    case RECORD_COMM:
        new_commands_note(&sampler->new_commands, record);
        break;
    case RECORD_LOST:
        sampler->lost_in_rings += lost_record_count(record);
        mappings_note_loss(&sampler->mappings, record_time(record), sampler_now(sampler));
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
    return !(sampler->has_outsiders && describes_outsider(record));
}

static bool observe_bystander(struct sampler *sampler, struct span record)
{
    uint32_t type = header_at(record.data).type;

    if (!bystander_record_is_news(&sampler->tasks, record, sampler->follows_children))
        return false;
    if (type == RECORD_LOST)
        return observe(sampler, record);
    return type == RECORD_SWITCH_CPU_WIDE ? sampler->is_sampling : !describes_outsider(record);
}

static void take_other(struct sampler *sampler, struct span record)
{
    uint32_t type = header_at(record.data).type;
    uint32_t event = owner_of(sampler, load_u64(record.data + record.size - TRAILER_ID_AT)).event;

    bool is_bystanders = sampler->plan->events.items[event].kind == EVENT_BYSTANDERS;

    if (!(is_bystanders ? observe_bystander : observe)(sampler, record))
        return;
    /* It is not followed either, so that our tasks stay the same as a reader's. */
    if (UNLIKELY(writer_is_full(sampler->writer))) {
        sampler->dropped += type == RECORD_LOST ? lost_record_count(record) : 1;
        mappings_doubt(&sampler->mappings, record_time(record));
        return;
    }
    if (type == RECORD_MMAP || type == RECORD_MMAP2) {
        mappings_take(&sampler->mappings, record, sampler_now(sampler));
        return;
    }
    mappings_follow(&sampler->mappings, record, sampler_now(sampler));

    uint8_t *copy = memcpy(buffer_extend(&sampler->out, record.size), record.data, record.size);
    store_u64(copy + record.size - TRAILER_ID_AT, stored_id(event));
    if (type == RECORD_LOST)
        store_u64(copy + sizeof(struct record_header), stored_id(event));
}

/* A thread that has two sets of events reports everything twice. Only its origin's set counts. */
static bool is_copy(struct sampler *sampler, struct span record)
{
    uint32_t type = header_at(record.data).type;
    bool is_sample = type == RECORD_SAMPLE;
    size_t id_at = is_sample ? SAMPLE_ID_AT : record.size - TRAILER_ID_AT;
    size_t tid_at = is_sample ? SAMPLE_TID_AT : record.size - TRAILER_TID_AT;
    int32_t origin = owner_of(sampler, load_u64(record.data + id_at)).tid;
    struct task *task = tasks_find(&sampler->tasks, (int32_t)load_u32(record.data + tid_at));

    if (origin <= 0 || !task || type == RECORD_LOST)
        return false;
    if (!task->origin)
        task->origin = origin;
    return task->origin != origin;
}

void sampler_take(void *context, struct span record)
{
    struct sampler *sampler = context;

    if (UNLIKELY(sampler->has_copies) && is_copy(sampler, record))
        return;
    sampler->round_is_empty = false;
    sampler->newest_time = MAX(sampler->newest_time, record_time(record));
    (header_at(record.data).type == RECORD_SAMPLE ? take_sample : take_other)(sampler, record);
    sampler_submit_if_full(sampler);
}

/* Its first part is stored at once, so that a reader knows from the start when sampling began. */
void sampler_take_standing_wait(struct sampler *sampler, struct span record)
{
    int32_t tid = (int32_t)load_u32(record.data + SAMPLE_TID_AT);

    if (key_set_find(&sampler->stirred, (uint32_t)tid, 0) != NO_ID)
        return;
    take_sample(sampler, record);
    off_cpu_settle_thread(&sampler->off_cpu, tid, record_time(record) + STANDING_WAIT_PERIOD,
                          &sampler->out);
}

void sampler_name_outsiders(struct sampler *sampler)
{
    static const struct comm_record names[] = {
        {.name = "[idle/outside]"},
        {.pid = OUTSIDER_PID, .tid = OUTSIDER_PID, .name = "[outside]"},
    };

    caveat("processes outside record's PID namespace have no names, and show as [outside], or as "
           "[idle/outside] while in the kernel; to see them, record outside the container");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        comm_record_encode(&names[i], &sampler->plan->tracker.attr,
                           &(struct sample){.pid = names[i].pid, .tid = names[i].tid},
                           &sampler->out);
    sampler->has_outsiders = true;
}
