/* Why a call stack ends where it does. Recordings store these numbers: add, never renumber. */
#pragma once

enum stack_end {
    STACK_NONE,       /* The sample has no call stack. */
    STACK_WHOLE,      /* It reaches the start of its thread. */
    STACK_UNVERIFIED, /* Someone else walked it, and nothing tells whether to the end. */

    /* The rest are cut. */
    STACK_COPY_SHORT,      /* The next frame lies beyond the copied stack bytes. */
    STACK_NO_MAPPING,      /* A pc in no known mapping. */
    STACK_NO_BINARY,       /* The file is missing, replaced or of another build. */
    STACK_NO_RULE,         /* No table covers the pc, and code analysis cannot tell. */
    STACK_BAD_FRAME,       /* The rule led to something that is no caller, or made no progress. */
    STACK_TOO_DEEP,        /* The depth limit. */
    STACK_FRAME_POINTERS,  /* The kernel's walk by frame pointers lost its way. */
    STACK_UNKNOWN_MACHINE, /* Registers of a CPU that we cannot unwind. */
    STACK_JOINED,          /* Cut, and continued with a guess. */
    STACK_PAGE_ABSENT,     /* The kernel's copy ended early, at a page that it could not read. */
    STACK_OTHER_STACK,     /* A signal handler ran on a stack of its own. */
    STACK_GENERATED_CODE,  /* JIT code that keeps no frame pointer, and could not be analysed. */
    STACK_END_COUNT,
};

#define stack_end_is_cut(end) ((end) > STACK_UNVERIFIED)
/* Where the device ends a walk so, the host could get no further. */
#define stack_end_is_final(end) ((end) >= STACK_PAGE_ABSENT && (end) <= STACK_GENERATED_CODE)

/* A few words, without `;`: the REASON of `[cut: REASON]`. */
const char *stack_end_reason(enum stack_end end);
