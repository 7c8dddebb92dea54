#include "report/input/scheduler_trace.h"

#include "common/perf/format.h"

/* In prev_state. The bit for a preemption has moved about, but always lay above the first byte. */
enum { STATES_OF_WAITING = 0xff, STATE_UNINTERRUPTIBLE = 2, STATE_NO_LOAD = 0x400 };

enum { PREVIOUS_TID, PREVIOUS_COMM, NEXT_TID, NEXT_COMM, PREVIOUS_STATE };
enum { WOKEN_TID, WAKER_FLAGS };

static const struct {
    const char *name;
    enum scheduler_event event;
    const char *fields[SCHEDULER_FIELDS_MAX];
} known[] = {
    {"sched:sched_switch",
     SCHEDULER_SWITCH,
     {"prev_pid", "prev_comm", "next_pid", "next_comm", "prev_state"}},
    {"sched:sched_waking", SCHEDULER_WAKE, {"pid", "common_flags"}},
    {"sched:sched_wakeup", SCHEDULER_WAKE, {"pid", "common_flags"}},
    {"sched:sched_process_exec", SCHEDULER_EXEC, {"filename"}},
};

struct scheduler_format scheduler_format_of(const struct tracepoint *tracepoint)
{
    struct scheduler_format format = {.tracepoint = tracepoint};

    for (size_t i = 0; tracepoint && i < COUNT_OF(known); i++) {
        if (strcmp(tracepoint_name(tracepoint), known[i].name) != 0)
            continue;
        format.event = known[i].event;
        for (size_t k = 0; k < SCHEDULER_FIELDS_MAX && known[i].fields[k]; k++)
            if (!(format.fields[k] = tracepoint_field(tracepoint, known[i].fields[k])))
                format.event = SCHEDULER_NOTHING;
    }
    return format;
}

static uint64_t number_at(const struct scheduler_format *format, size_t field, struct span raw)
{
    return tracepoint_number(format->tracepoint, format->fields[field], raw);
}

static struct span text_at(const struct scheduler_format *format, size_t field, struct span raw)
{
    return tracepoint_text(format->tracepoint, format->fields[field], raw);
}

struct traced_switch scheduler_read_switch(const struct scheduler_format *format, struct span raw)
{
    uint64_t state = number_at(format, PREVIOUS_STATE, raw);

    return (struct traced_switch){
        {(int32_t)number_at(format, PREVIOUS_TID, raw), text_at(format, PREVIOUS_COMM, raw)},
        {(int32_t)number_at(format, NEXT_TID, raw), text_at(format, NEXT_COMM, raw)},
        .preempted = !(state & STATES_OF_WAITING),
        .uninterruptible = (state & STATE_UNINTERRUPTIBLE) && !(state & STATE_NO_LOAD),
    };
}

struct traced_wake scheduler_read_wake(const struct scheduler_format *format, struct span raw)
{
    return (struct traced_wake){
        (int32_t)number_at(format, WOKEN_TID, raw),
        number_at(format, WAKER_FLAGS, raw) & TRACED_IN_INTERRUPT,
    };
}

struct span scheduler_read_exec(const struct scheduler_format *format, struct span raw)
{
    return text_at(format, 0, raw);
}
