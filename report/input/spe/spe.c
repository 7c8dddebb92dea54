#include "report/input/spe/spe.h"

#include <inttypes.h>

#include "common/containers/key_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "report/input/spe/packets.h"

/* An operation is a sample of each of these that it matches. The names are Linux perf's. */
static const struct spe_event {
    const char *name;
    uint32_t traits; /* Any of them; 0 matches all. */
} spe_events[] = {
    {"instructions", 0},
    {"memory", SPE_LOAD | SPE_STORE},
    {"l1d-access", SPE_L1D_ACCESS},
    {"l1d-miss", SPE_L1D_MISS},
    {"llc-access", SPE_LLC_ACCESS},
    {"llc-miss", SPE_LLC_MISS},
    {"tlb-access", SPE_TLB_ACCESS},
    {"tlb-miss", SPE_TLB_MISS},
    {"branch-miss", SPE_BRANCH_MISS},
    {"remote-access", SPE_REMOTE_ACCESS},
};

static const struct {
    const char *word;
    uint32_t trait;
} remarks[] = {
    {"load", SPE_LOAD},
    {"store", SPE_STORE},
    {"branch", SPE_BRANCH},
    {"not-taken", SPE_NOT_TAKEN},
    {"mispredicted", SPE_BRANCH_MISS},
    {"L1D-miss", SPE_L1D_MISS},
    {"L2D-miss", SPE_L2D_MISS},
    {"LLC-miss", SPE_LLC_MISS},
    {"TLB-miss", SPE_TLB_MISS},
    {"remote", SPE_REMOTE_ACCESS},
    {"misaligned", SPE_MISALIGNED},
};

/* From timer ticks to the recording's time, as struct perf_event_mmap_page explains. */
struct clock {
    uint64_t shift, multiplier, zero, cycles, mask;
    bool usable;
};

struct waiting {
    struct spe_operation operation;
    uint64_t time;
    size_t order;
    int32_t cpu, traced_tid;
};

struct spe {
    struct recording_info *info;
    struct clock clock;
    KEY_MAP(int32_t) pid_of_thread, thread_on_cpu;
    bool warned;

    VEC(struct waiting) waiting;
    size_t taken;
    bool sorted;

    /* `entry` has come out for the spe_events before `next_event`. */
    struct entry entry;
    uint32_t traits;
    size_t next_event;
    struct buffer remarks;
    uint32_t event_numbers[COUNT_OF(spe_events)]; /* In `info`, or NO_ID. */
};

struct spe *spe_create(struct recording_info *info)
{
    struct spe *spe = xcalloc(1, sizeof *spe);

    spe->info = info;
    spe->next_event = COUNT_OF(spe_events);
    for (size_t i = 0; i < COUNT_OF(spe_events); i++)
        spe->event_numbers[i] = NO_ID;
    return spe;
}

void spe_destroy(struct spe *spe)
{
    if (!spe)
        return;
    key_map_deinit(&spe->pid_of_thread);
    key_map_deinit(&spe->thread_on_cpu);
    vec_deinit(&spe->waiting);
    buffer_deinit(&spe->remarks);
    free(spe);
}

void spe_set_clock(struct spe *spe, struct cursor body)
{
    struct clock *clock = &spe->clock;

    clock->shift = cursor_u64(&body);
    clock->multiplier = cursor_u64(&body);
    clock->zero = cursor_u64(&body);
    clock->usable = !body.overrun && clock->shift < 64 && clock->multiplier;

    /* Older records end here. */
    clock->cycles = cursor_u64(&body);
    clock->mask = cursor_u64(&body);
    cursor_u8(&body);
    bool counter_is_short = cursor_u8(&body);
    if (!counter_is_short)
        clock->mask = UINT64_MAX;
    clock->usable &= clock->mask != 0; /* hiperf writes constants, with this mask. */
}

static uint64_t time_of_ticks(const struct clock *clock, uint64_t ticks)
{
    ticks = clock->cycles + ((ticks - clock->cycles) & clock->mask);
    uint64_t quotient = ticks >> clock->shift, remainder = ticks & (BIT(clock->shift) - 1);
    return clock->zero + quotient * clock->multiplier +
           (remainder * clock->multiplier >> clock->shift);
}

void spe_add_trace(struct spe *spe, struct cursor body, struct span trace, uint64_t now)
{
    cursor_u64(&body); /* The size. */
    uint64_t trace_offset = cursor_u64(&body);
    cursor_skip(&body, 12); /* A reference and the buffer's index. */
    int32_t tid = (int32_t)cursor_u32(&body), cpu = (int32_t)cursor_u32(&body);
    int32_t pid = (int32_t)cursor_u32(&body); /* From hiperf. Linux perf leaves it zero. */
    if (pid > 0)
        spe_note_thread(spe, pid, tid);

    struct cursor packets = spe_trace_cursor(trace);
    struct spe_operation operation;
    for (enum spe_outcome outcome;
         (outcome = spe_read_record(&packets, &operation)) != SPE_TRACE_END;) {
        if (outcome == SPE_BAD_PACKET && !spe->warned) {
            warn("%s: the SPE trace of CPU %" PRId32 " has an unknown packet at its offset %" PRIu64
                 "; records with such packets are left out",
                 spe->info->path, cpu, trace_offset + trace.size - cursor_left(&packets) - 1);
            spe->warned = true;
        }
        if (outcome != SPE_RECORD || !operation.has_pc)
            continue;
        bool timed = spe->clock.usable && operation.timestamp;
        uint64_t time = timed ? time_of_ticks(&spe->clock, operation.timestamp) : now;
        vec_push(&spe->waiting, (struct waiting){operation, time, spe->waiting.count, cpu, tid});
        spe->sorted = false;
    }
}

void spe_note_thread(struct spe *spe, int32_t pid, int32_t tid)
{
    *key_map_at(&spe->pid_of_thread, (uint32_t)tid, 0, 0) = pid;
}

void spe_note_running(struct spe *spe, int32_t cpu, int32_t pid, int32_t tid)
{
    spe_note_thread(spe, pid, tid);
    if (cpu >= 0)
        *key_map_at(&spe->thread_on_cpu, (uint32_t)cpu, 0, 0) = tid;
}

static int compare_waiting(const void *a, const void *b)
{
    const struct waiting *x = a, *y = b;
    return x->time != y->time ? ORDER(x->time, y->time) : ORDER(x->order, y->order);
}

static const struct waiting *take_waiting(struct spe *spe, uint64_t time)
{
    size_t left = spe->waiting.count - spe->taken;
    if (left == 0)
        return NULL;

    struct waiting *first = &spe->waiting.items[spe->taken];
    if (!spe->sorted)
        qsort(first, left, sizeof *first, compare_waiting);
    spe->sorted = true;
    if (first->time >= time && time != UINT64_MAX)
        return NULL;
    spe->taken++;
    return first;
}

static const char *describe(struct buffer *text, uint32_t traits)
{
    text->size = 0;
    for (size_t i = 0; i < COUNT_OF(remarks); i++) {
        if (traits & remarks[i].trait) {
            buffer_put(text, " ", text->size > 0);
            buffer_put(text, remarks[i].word, strlen(remarks[i].word));
        }
    }
    return text->size ? buffer_text(text) : NULL;
}

static void begin_entry(struct spe *spe, const struct waiting *waiting)
{
    const struct spe_operation *operation = &waiting->operation;
    const int32_t *running = operation->context == -1
                                 ? key_map_find(&spe->thread_on_cpu, (uint32_t)waiting->cpu, 0)
                                 : &operation->context;
    int32_t tid = running ? *running : waiting->traced_tid;
    const int32_t *pid = key_map_find(&spe->pid_of_thread, (uint32_t)tid, 0);

    spe->entry = (struct entry){
        .kind = ENTRY_SAMPLE,
        .mode = operation->in_kernel ? MODE_KERNEL : MODE_USER,
        .remarks = describe(&spe->remarks, operation->traits),
    };
    spe->entry.sample = (struct sample){
        .ip = operation->pc,
        .time = waiting->time,
        .period = 1,
        .pid = pid ? *pid : tid,
        .tid = tid,
        .cpu = waiting->cpu,
        .address = operation->data_address,
        .physical_address = operation->physical_address,
        .weight = operation->latency,
    };
    spe->traits = operation->traits;
    spe->next_event = 0;
}

static uint32_t event_number(struct spe *spe, size_t index)
{
    static const struct attr attr = {
        .period = 1,
        .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD |
                       SAMPLE_ADDR | SAMPLE_WEIGHT,
    };

    if (spe->event_numbers[index] == NO_ID) {
        spe->event_numbers[index] = (uint32_t)spe->info->events.count;
        vec_push(&spe->info->events, (struct recorded_event){.name = spe_events[index].name,
                                                             .attr = attr,
                                                             .has_remarks = true});
    }
    return spe->event_numbers[index];
}

const struct entry *spe_next(struct spe *spe, uint64_t time)
{
    while (spe->next_event < COUNT_OF(spe_events) &&
           !(spe_events[spe->next_event].traits & spe->traits))
        spe->next_event++;

    if (spe->next_event == COUNT_OF(spe_events)) {
        const struct waiting *waiting = take_waiting(spe, time);
        if (!waiting)
            return NULL;
        begin_entry(spe, waiting);
    }
    spe->entry.event = event_number(spe, spe->next_event++);
    return &spe->entry;
}
