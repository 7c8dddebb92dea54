#include "common/unwind/stack_end.h"

const char *stack_end_reason(enum stack_end end)
{
    static const char *const reasons[STACK_END_COUNT] = {
        [STACK_NONE] = "no stack",
        [STACK_WHOLE] = "whole",
        [STACK_UNVERIFIED] = "unverified",
        [STACK_COPY_SHORT] = "stack copy too short",
        [STACK_NO_MAPPING] = "unmapped code",
        [STACK_NO_BINARY] = "binary not found",
        [STACK_NO_RULE] = "no unwind information",
        [STACK_BAD_FRAME] = "doubtful frame",
        [STACK_TOO_DEEP] = "depth limit",
        [STACK_FRAME_POINTERS] = "frame pointers",
        [STACK_UNKNOWN_MACHINE] = "unsupported CPU",
        [STACK_JOINED] = "joined by guess",
        [STACK_PAGE_ABSENT] = "stack page not in memory",
        [STACK_OTHER_STACK] = "alternate signal stack",
        [STACK_GENERATED_CODE] = "JIT code",
    };
    return reasons[end];
}
