/* One walk of a stack: what it starts from, and what it finds. */
#pragma once

#include "common/machine/table.h"
#include "common/process/address_space.h"
#include "common/unwind/stack_end.h"

enum { WALK_DEPTH_MAX = 1024, WALK_REGISTERS_MAX = 64 };

struct walk {
    enum stack_end end;
    uint32_t blamed_object; /* Where a cut walk stopped, or NO_ID. */
    uint64_t missed;        /* The address that a walk cut for want of stack could not read. */

    /* Innermost first, without the Thumb bit or pointer authentication codes. */
    size_t depth;
    uint64_t pcs[WALK_DEPTH_MAX];
    uint64_t sps[WALK_DEPTH_MAX];
    bool exact[WALK_DEPTH_MAX];        /* Interrupted at its pc, which is thus no return address. */
    uint32_t site_ids[WALK_DEPTH_MAX]; /* In `sites`. The first may be NO_ID. */
    struct site *sites;
    size_t familiar; /* From here on, earlier walks have had each frame, with the same maps. */

    /* For handing a cut walk on: pcs[0 .. proven) are final, and the walk goes on from these
     * registers and stack bytes, whose pc is the next frame's. */
    size_t proven;
    struct registers resume_registers; /* In `resume_values`, with the sample's mask. */
    struct span resume_stack;          /* In the sample. */
    uint64_t resume_values[WALK_REGISTERS_MAX];
};

struct walk_request {
    const struct machine *machine; /* Of the process. */
    const struct address_space *space;
    const struct sample *sample;
    size_t copy_size;  /* How much of the stack the kernel was asked for, or 0 if unknown. */
    bool in_user_mode; /* The sample's ip is then its user pc. */
    bool swap;         /* The stack's byte order is not this machine's. */
    bool resumed;      /* The registers come from a cut walk, so their pc is a return address. */
};
