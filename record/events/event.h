/* An event to sample or count, from its name on the command line to its open descriptors. */
#pragma once

#include "common/containers/vec.h"
#include "common/perf/format.h"
#include "record/system/machine.h"

enum event_kind {
    EVENT_PLAIN,
    EVENT_CORE, /* Counted by a CPU's own PMU. */
    EVENT_TRACEPOINT,
    EVENT_SPE, /* ARM's Statistical Profiling Extension, which writes to an AUX ring. */
    EVENT_OFF_CPU,
    EVENT_PREEMPTED,  /* Never opened: it gets the samples of EVENT_OFF_CPU that are preemptions. */
    EVENT_BYSTANDERS, /* See scheduler.h. */
};

/* The fields that attr.read_format does not ask for are zero. */
struct counter_value {
    uint64_t count, time_enabled, time_running, id, lost;
};

/* The event, opened for one thread (or -1, all) on one CPU (or -1, any). */
struct counter {
    int fd, cpu;
    int32_t tid;
    bool has_ring;                /* When sampling. */
    struct counter_value counted; /* When counting: as last read. */
};

struct event {
    char *name;
    enum event_kind kind;
    struct attr attr;
    char *tracepoint;    /* Its folder in tracefs, "SYSTEM/NAME". */
    char *filter;        /* Of a tracepoint, or NULL. */
    uint32_t woken_at;   /* Of the wake-ups of --sched: where the raw data has the tid. Else 0. */
    struct cpu_set cpus; /* Those of its PMU. Empty if it runs on all. */
    bool follows;        /* It is in the group of the event before it. */
    bool most_precise;   /* :P */
    bool optional;       /* We chose it, so it is left out if it does not open. */
    bool is_everywhere;  /* It watches all threads on all CPUs, whatever the target. */
    bool omits_stacks;
    VEC(struct counter) counters;
};

/* It owns the events' strings and descriptors. */
typedef VEC(struct event) event_list;

void event_close(struct event *event);
/* Closes only its counters of all that runs on these CPUs. */
void event_close_on(struct event *event, const struct cpu_set *cpus);
void event_deinit(struct event *event);
void event_list_deinit(event_list *events);

bool event_runs_on(const struct event *event, int cpu);
bool event_is_cycles(const struct event *event);
/* Whether it counts nanoseconds. */
bool event_is_clock(const struct event *event);
/* The first of that kind, or NULL. */
struct event *event_list_find(const event_list *events, enum event_kind kind);
/* How many events the group has that starts at `leader`: 1 if it stands alone. */
size_t event_list_group_size(const event_list *events, size_t leader);
