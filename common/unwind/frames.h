/* The frames of the walk in progress, and their registers. A step restores no register: almost no
 * rule needs one, so the few that do look back through the frames for the slot that holds it. */
#pragma once

#include "common/unwind/generated_code.h"

/* What the functions here and in the walker return when nothing ends the walk. */
#define STACK_GOES_ON STACK_NONE

struct frames {
    struct walk_request request;
    struct sites sites;
    struct code_window window;
    struct span stack;      /* The copy, which starts at walk.sps[0]. */
    struct mapping mapping; /* The last one found, or empty. It is of `mapping_version`. */
    uint64_t mapping_version;
    struct walk walk;
    uint64_t bases[WALK_DEPTH_MAX]; /* The value of each rule's base register. */
};

/* The frame that a rule leads to, before it is believed. */
struct candidate {
    uint64_t pc, sp;
    bool exact;
    uint32_t site;
};

/* Makes the mapping of `pc` the current one, and takes any signature off `pc`. */
bool frames_find_mapping(struct frames *frames, uint64_t *pc);
/* Sets the candidate's site. False if its pc is in no mapping. This may move the array of sites. */
bool frames_find_site(struct frames *frames, struct candidate *frame);
/* If a frame shares the site of another pc, which may lie in a landing pad far from it, gives it
 * its own. Returns whether it did. This too may move the array. */
bool frames_take_own_site(struct frames *frames, size_t frame);

static inline struct site *frames_site(const struct frames *frames, size_t frame)
{
    return &frames->sites.all.items[frames->walk.site_ids[frame]];
}

static inline enum stack_end frames_read(struct frames *frames, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - frames->walk.sps[0];
    size_t size = frames->request.machine->word_size;

    if (UNLIKELY(offset >= frames->stack.size || frames->stack.size - (size_t)offset < size)) {
        frames->walk.missed = address;
        return address < frames->walk.sps[0] ? STACK_BAD_FRAME : STACK_COPY_SHORT;
    }

    const uint8_t *at = frames->stack.data + offset;
    if (UNLIKELY(frames->request.swap))
        *value = size == 4 ? swap_u32(load_u32(at)) : swap_u64(load_u64(at));
    else
        *value = size == 4 ? load_u32(at) : load_u64(at);
    return STACK_GOES_ON;
}

/* The value that a register has in a frame. */
enum stack_end frames_register(struct frames *frames, size_t frame, unsigned number,
                               uint64_t *value);
/* The value that it had when the signal came, from the frame of the signal trampoline. */
enum stack_end frames_signal_register(struct frames *frames, size_t frame, unsigned number,
                                      uint64_t *value);
