/* perf_event_open(2), and what this kernel lets us do with it. We find out by trying, never from
 * its version: vendors backport features and take others out. */
#pragma once

#include "record/events/event.h"

enum capability {
    CAN_SAMPLE_KERNEL,
    CAN_USE_DUMMY,
    CAN_IDENTIFY_FILES,
    CAN_GIVE_BUILD_IDS,
    CAN_MARK_EXEC,
    CAN_CHOOSE_CLOCK,
    CAN_OMIT_KERNEL_CHAIN,
    CAN_COPY_STACKS,
    CAN_REPORT_SWITCHES,
    CAN_MARK_PREEMPTION, /* Only maybe: see preemption.h. */
    CAN_COUNT_LOST,
    CAPABILITY_COUNT,
};

struct kernel_support {
    bool has[CAPABILITY_COUNT];
};

struct capability_text {
    const char *name, *since; /* `since` is the Linux version that brought it. */
    const char *without;      /* What its lack means to a recording. */
};

/* A descriptor, or -1 with errno set. */
int kernel_open_event(const struct attr *attr, int32_t tid, int cpu, int group_fd);
/* Opens it and closes it again. 0, or the error. */
int kernel_try_event(const struct attr *attr, int32_t tid, int cpu);

/* It fails if not even the plainest event opens. */
bool kernel_probe(struct kernel_support *support);
struct capability_text capability_describe(enum capability capability);
bool kernel_samples_registers(uint64_t mask);

/* The cause and the remedy, for the caller to free, of an `error` from opening `attr`. */
char *kernel_explain(int error, const struct attr *attr, int32_t tid);

/* Whether that CPU's PMU is there, but refuses to leave out the kernel. */
bool kernel_pmu_refuses_filter(int cpu);
/* The cause and the remedy for that, for the caller to free. */
char *kernel_explain_filter(void);
/* What lets a user other than root do what needs that level of paranoia, for the caller to free. */
char *kernel_advise_opening(int paranoia);

/* The shortest period of cpu-clock and task-clock that the kernel's timers can keep. */
uint64_t kernel_timer_resolution(void);

/* The sysctls kernel.perf_event_paranoid and kernel.perf_event_max_sample_rate. */
int kernel_paranoia(void);
uint64_t kernel_max_frequency(void);
