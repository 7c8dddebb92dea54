/* From the kernel's records to the file's: it follows processes and their binaries, unwinds, weighs
 * time spent blocked, and accounts for what was lost. */
#pragma once

#include "common/process/tasks.h"
#include "record/events/plan.h"
#include "record/sampler/escapes.h"
#include "record/sampler/mappings.h"
#include "record/sampler/new_commands.h"
#include "record/sampler/off_cpu.h"
#include "record/sampler/stacks.h"
#include "record/sampler/unused_binaries.h"
#include "record/writer/writer.h"

struct sampler {
    const struct plan *plan;
    struct binaries *binaries;
    struct hits *hits;
    struct writer *writer;
    struct buffer out; /* Records that the writer does not have yet. */

    KEY_MAP(struct id_owner) owners; /* By the kernel's ids of the descriptors. */
    struct sample sample; /* The latest. The next is likely to be of the same descriptor. */
    uint32_t sample_event;
    struct tasks tasks; /* A task's `origin` is the thread whose descriptors cover it. */
    size_t tasks_after_sweep;
    struct mappings mappings;
    struct unused_binaries unused;
    struct escapes escapes;
    struct stacks stacks;
    struct off_cpu off_cpu;
    struct new_commands new_commands;
    uint64_t preempted_id; /* In the file. 0 if preemptions are not kept. */
    bool follows_switches;
    bool is_sampling;
    /* From sampler_start() to sampler_settle_in(): the threads that have been seen to run. */
    bool is_starting;
    struct key_set stirred;
    bool is_in_gap; /* Wake-ups may be missing from the rest of this round. */

    /* For the caller to set. */
    bool may_lose_processes; /* The events are on threads, rather than on CPUs. */
    bool has_copies;         /* Some threads may have inherited events, and have their own too. */
    bool follows_children;   /* Of every thread that has an `origin`. */
    bool has_outsiders;      /* See sampler_name_outsiders(). */

    uint64_t newest_time;
    uint64_t round_start; /* All that is older has been taken. */
    int64_t clock_offset; /* From clock_now() to the records' clock, if that cannot be read. */
    bool round_is_empty;

    uint64_t samples_taken, lost_in_rings, dropped, dropped_and_stored, throttles, trace_gaps;
    bool saw_kernel;
};

/* The plan's events are open. All five outlive the sampler. */
void sampler_init(struct sampler *sampler, const struct plan *plan, const struct rings *rings,
                  struct binaries *binaries, struct hits *hits, struct writer *writer);
/* Zeroed storage may be passed too. */
void sampler_deinit(struct sampler *sampler);

/* After the plan's descriptors have changed, and the records of those that closed were taken. */
void sampler_learn_ids(struct sampler *sampler);
/* The names and mappings of what is running already. */
void sampler_describe_existing(struct sampler *sampler, const struct target *target);
/* The same for all other processes. */
void sampler_describe_bystanders(struct sampler *sampler);
/* Under -a in a container. The kernel gives pid 0, the idle task's, to all that is outside. */
void sampler_name_outsiders(struct sampler *sampler);

/* Just before the events start, or start again. Returns that time. */
uint64_t sampler_start(struct sampler *sampler);
/* A made-up sample of the off-cpu event with that time, read before the last round began. It counts
 * unless its thread has run since. */
void sampler_take_standing_wait(struct sampler *sampler, struct span record);
/* After the last of those. */
void sampler_settle_in(struct sampler *sampler);

/* Before each merge of the rings. */
void sampler_begin_round(struct sampler *sampler);
/* These two make a ring_reader. */
void sampler_take(void *context, struct span record);
void sampler_note_gap(void *context);
/* Nothing was reported of what a CPU did until now. */
void sampler_note_blind_spot(struct sampler *sampler);
/* After each merge of the rings. */
void sampler_end_round(struct sampler *sampler);
/* After the last round before the events stop, for a pause or for good. */
void sampler_stop(struct sampler *sampler);
/* At the end: asks the events for losses that no LOST record has told of. */
uint64_t sampler_hidden_loss(const struct sampler *sampler);
/* As a loss in the rings. */
void sampler_store_hidden_loss(struct sampler *sampler);
/* `type` is as for loss_record_encode(). */
void sampler_store_loss(struct sampler *sampler, uint32_t type, uint64_t count);
/* Hands all that it has to the writer. */
void sampler_flush(struct sampler *sampler, enum writer_action action);

/* For take.c. */

/* On the records' clock. 0 until that is known. */
uint64_t sampler_now(const struct sampler *sampler);
void sampler_submit_if_full(struct sampler *sampler);
