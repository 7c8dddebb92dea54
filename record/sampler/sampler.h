/* From the kernel's records to the file's: it follows processes and their binaries, unwinds, weighs
 * time spent blocked, and accounts for what was lost. */
#pragma once

#include "common/process/tasks.h"
#include "record/events/plan.h"
#include "record/sampler/off_cpu.h"
#include "record/sampler/stacks.h"
#include "record/writer/writer.h"

struct sampler {
    const struct plan *plan;
    struct binaries *binaries;
    struct hits *hits;
    struct writer *writer;
    struct buffer out; /* Records that the writer does not have yet. */

    struct key_set ids;         /* The kernel's, of the sampling descriptors. */
    VEC(uint32_t) event_of_ids; /* Numbered like `ids`. */
    struct tasks tasks;
    struct stacks stacks;
    struct off_cpu off_cpu;
    bool follows_switches;

    uint64_t newest_time;
    int64_t clock_offset; /* From clock_now() to the records' clock, if that cannot be read. */
    bool round_is_empty;

    uint64_t lost_in_rings, dropped, dropped_and_stored, throttles, trace_gaps;
    bool saw_kernel, saw_thumb;
};

/* The plan's events are open. All four outlive the sampler. */
void sampler_init(struct sampler *sampler, const struct plan *plan, struct binaries *binaries,
                  struct hits *hits, struct writer *writer);
/* Zeroed storage may be passed too. */
void sampler_deinit(struct sampler *sampler);

/* A record_consumer. */
void sampler_take(void *context, struct span record);
/* After each merge of the rings. */
void sampler_end_round(struct sampler *sampler);
/* After the last round before the events stop, for a pause or for good. */
void sampler_stop(struct sampler *sampler);
/* At the end: asks the events for losses that no LOST record has told of. */
void sampler_store_hidden_loss(struct sampler *sampler);
/* Hands all that it has to the writer. */
void sampler_flush(struct sampler *sampler, enum writer_action action);
