/* A sample that script has read, kept until its frames have names. */
#pragma once

#include "report/output/json.h"
#include "report/profile/profile.h"

/* The fields that few events have. */
struct sample_extras {
    uint64_t address, weight, data_source;
    struct span raw;
    struct words branches;
    const char *remarks;
};

struct held_sample {
    const struct recording_info *recording;
    uint32_t recorded_event, event, thread, ending;
    int32_t cpu;
    uint64_t time, period, ip;
    struct stack stack;
    const struct sample_extras *extras; /* May be NULL. */
};

struct taken_branch {
    uint64_t from, to;
    bool mispredicted;
    unsigned cycles;
};

enum { WALL_CLOCK_SIZE = 40 };

static inline const struct recorded_event *held_sample_event(const struct held_sample *sample)
{
    return &sample->recording->events.items[sample->recorded_event];
}

/* Such as "2026-01-31T08:15:02.123456789Z". False if the recording has no clock data. */
bool held_sample_wall_clock(const struct held_sample *sample, char text[WALL_CLOCK_SIZE]);
struct taken_branch held_sample_branch(const struct held_sample *sample, size_t index);
/* How far into its function a frame is. False if that is unknown. */
bool frame_offset_in_function(const struct profile *profile, uint32_t frame, uint64_t *offset);
