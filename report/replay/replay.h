/* Plays a recording through, and hands on each sample that passes the filters, in a profile's
 * integers. Nothing has a name yet. */
#pragma once

#include "report/profile/filter.h"
#include "report/replay/stack_builder.h"
#include "report/schedule/schedule.h"

/* It lasts for one visit. */
struct replayed_sample {
    const struct entry *entry; /* A wait is cut to the window of --time. */
    struct replay *replay;
    struct task *task;
    uint32_t event, cluster, thread, ending;
    struct stack stack; /* It has yet to go through the finisher. */
};

/* False, having said why, stops the replay. */
typedef bool sample_visitor(void *context, const struct replayed_sample *sample);

struct replay_settings {
    struct profile *profile;
    struct filter *filter;
    struct locator *locator;
    struct host_unwinder *unwinder;
    struct joiner *joiner;     /* May be NULL. */
    struct schedule *schedule; /* May be NULL. */
    bool stacks;               /* Without, a stack is its innermost frame, unless it is a wait's. */
    bool schedule_stacks;
    bool schedule_only; /* Only the samples whose stacks it takes are visited. */
    bool count_leaves;  /* Such a sample may go straight into the profile, with no visit. */
    bool count_cpus;
    bool all_threads; /* A thread enters the profile when it starts or is named, sampled or not. */
    sample_visitor *visit;
    void *context;
    /* Called every few thousand entries, with how much is read, as recording_progress() gives it.
     */
    void (*pause)(void *context, double done);
    void *pause_context;
};

bool replay_recording(struct recording *recording, const struct replay_settings *settings);

const struct recording_info *replayed_recording(const struct replayed_sample *sample);
/* The frame of another address in the sample, such as a branch's. It may be the kernel's. */
uint32_t replayed_frame(const struct replayed_sample *sample, uint64_t address);
