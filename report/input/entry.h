/* What every format is turned into, and what its reader may need to be told. */
#pragma once

#include "common/perf/task_records.h"
#include "report/input/time_window.h"

enum entry_kind {
    ENTRY_SAMPLE,
    ENTRY_MAP,
    ENTRY_COMM,
    ENTRY_FORK,
    ENTRY_EXIT,
    ENTRY_SWITCH,
    ENTRY_LOSS, /* This CPU's records before it are missing. */
};

/* Of a sample whose period is the length of a wait: where that lies from the sample's time. */
enum wait_span { SPAN_NONE, SPAN_ENDS, SPAN_STARTS, SPAN_UNDATED };

/* A thread leaves a CPU, or gets one. */
struct switch_entry {
    int32_t pid, tid;
    bool leaves, preempted;
    bool is_cpu_wide; /* Then the other thread of the switch is known. */
    int32_t other_pid, other_tid;
};

/* It lasts, with all that it points to, until the next entry is read. */
struct entry {
    enum entry_kind kind;

    /* For a sample, whatever dialect it came in: `period` is its weight, and `chain`, `branches`
     * and the registers are in this machine's byte order. */
    uint32_t event; /* In recording_info.events. */
    enum cpu_mode mode;
    struct sample sample;
    const char *remarks; /* NULL, or what hardware tracing adds: "L1D-miss TLB-miss". */
    enum wait_span span;

    /* For the others. */
    uint64_t time; /* 0 for what was there before the recording. */
    int32_t cpu;   /* Of a switch or a loss, else -1. */
    union {
        struct map_record map; /* Of code only. A kernel's bounds may be nonsense. */
        struct comm_record comm;
        struct fork_record fork; /* Also for an exit. */
        struct switch_entry cpu_switch;
    };
};

/* The time that a sample stands for: a moment, unless it is a wait. */
static inline struct time_window entry_span(const struct entry *entry)
{
    uint64_t time = entry->sample.time, period = entry->sample.period;

    return (struct time_window){time - (entry->span == SPAN_ENDS ? MIN(period, time) : 0),
                                time + (entry->span == SPAN_STARTS ? MIN(period, ~time) : 0)};
}

struct sample_place {
    int32_t pid, tid, cpu;
    enum cpu_mode mode;
};

/* All that counting by the innermost frame needs of a sample. */
struct brief_sample {
    uint64_t ip, time, period;
    struct sample_place place;
};

enum { BRIEF_SAMPLES_MAX = 256 };

struct input_settings {
    const char *sysroot;    /* Where the .abc files of an Ark trace are. May be NULL. */
    const char *ark_layout; /* Such as "64B". NULL to tell by fit. */
    /* To weigh samples of switches by the waits that they start, the whole file must be held. */
    bool switches_stay_counts;
};
