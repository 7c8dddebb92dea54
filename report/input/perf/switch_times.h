/* Weighs samples by time where a recording tells how long threads were off the CPU. The weight of a
 * sample depends on what follows it, so the whole file is noted before the first is asked for.
 * Zeroed storage weighs nothing. */
#pragma once

#include "report/input/perf/file.h"

enum weighing {
    WEIGH_NOTHING,
    WEIGH_SWITCHES, /* A sample of a context switch weighs the time until its thread runs again. */
    WEIGH_ALL, /* Each weighs the time until its thread's next: hiperf's and simpleperf's way. */
};

enum mark_kind { MARK_RUNNING, MARK_LEAVING, MARK_BACK };

struct switch_mark {
    uint64_t number; /* Of its record. */
    uint64_t time;
    uint64_t weight; /* The sample's period, until it is weighed. */
    int32_t tid;
    enum mark_kind kind;
};

struct switch_times {
    enum weighing weighing;
    bool has_switch_records;
    VEC(struct switch_mark) marks;
};

/* Once the events are known: at the first sample. */
void switch_times_begin(struct switch_times *times, struct perf_file *file);
/* For each record of the kernel's, in file order. */
void switch_times_note(struct switch_times *times, const struct perf_file *file,
                       const struct record *record);
/* Marks the events that are now in nanoseconds. */
void switch_times_finish(struct switch_times *times, struct perf_file *file);
/* For a sample of an event that is `weighed_by_time`. */
uint64_t switch_times_weight(const struct switch_times *times, const struct record *record);
void switch_times_deinit(struct switch_times *times);
