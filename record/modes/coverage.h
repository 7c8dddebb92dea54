/* The stages of a recording, and what keeps its events on the threads and CPUs that it watches. */
#pragma once

#include "record/events/cpu_watch.h"
#include "record/sampler/priority_guard.h"
#include "record/sampler/sampler.h"
#include "record/targets/run.h"

struct recording {
    const struct options *options;
    const char *path;
    struct run run;
    struct plan plan;
    const struct event *spe; /* NULL if there is none. */
    struct rings rings;
    struct kernel_image kernel;
    struct binaries binaries;
    struct hits *hits;
    struct metadata metadata;
    struct writer *writer;
    struct sampler sampler;
    struct cpu_watch cpus;
    struct priority_guard *guard;
    uint64_t longest_round;
};

/* One round: takes all that the rings hold through the sampler. */
void recording_drain(struct recording *r);

void recording_mark_as_covered(struct recording *r, const struct target *target);
bool recording_adopt_late_threads(struct recording *r);
void recording_follow_bystanders(struct recording *r);
void recording_follow_cpus(struct recording *r, uint64_t now);

void recording_start_events(struct recording *r);
void recording_start_events_for_command(struct recording *r);
void recording_stop_events(struct recording *r);
