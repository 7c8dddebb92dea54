/* Keeps each process's mappings true, both ours and the file's, which are always the same. It gives
 * each mapping its binary, and reads /proc where the kernel's records were lost or never made. */
#pragma once

#include "record/binaries/binaries.h"
#include "record/events/plan.h"
#include "record/sampler/rings.h"

enum { ANNOUNCED_SLOTS = 256 };

struct mappings {
    /* These outlive it. */
    const struct plan *plan;
    const struct rings *rings;
    struct binaries *binaries;
    struct tasks *tasks;
    struct buffer *out;

    /* By a hash of the path: the id, plus 1, of the binary whose identity was stored last. */
    uint32_t announced[ANNOUNCED_SLOTS];
    uint64_t doubt_until;    /* A mapping may have been lost at any time before. */
    uint64_t lost_before;    /* The tracker's own count, when it was last asked. */
    struct mapping overlaid; /* The last code that anonymous memory replaced, in that process. */
    int32_t overlaid_in;
    int32_t large_and_ended; /* The latest such process. */
};

/* In all of these, `now` is on the clock of the records. */

/* Stores an MMAP or MMAP2 record, with what a reader needs to know its binary. */
void mappings_take(struct mappings *mappings, struct span record, uint64_t now);
/* Applies a COMM, FORK or EXIT record that is about to be stored, and ignores any other. */
void mappings_follow(struct mappings *mappings, struct span record, uint64_t now);
/* For a process that was running before we came. */
void mappings_describe(struct mappings *mappings, struct process *process);
/* The records from here on are to make sense without the earlier ones. */
void mappings_begin_block(struct mappings *mappings);

/* Mappings may have gone unreported up to `until`. Each process is read again when next needed. */
void mappings_doubt(struct mappings *mappings, uint64_t until);
/* The same, after a ring had no room. If the kernel can tell that it lost only samples, all is
 * well. */
void mappings_note_loss(struct mappings *mappings, uint64_t until, uint64_t now);

static inline bool mappings_are_doubtful(const struct mappings *mappings,
                                         const struct process *process, uint64_t time)
{
    return process->reread_at ? time >= process->reread_at
                              : process->sure_from < mappings->doubt_until;
}

/* Replaces the process's mappings with those that it is certain to have had at `time`. */
void mappings_reread(struct mappings *mappings, struct task *task, uint64_t time, uint64_t now);
