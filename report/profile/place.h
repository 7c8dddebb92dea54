/* Every wait ends in the scheduler, behind a system call and its wrappers. What tells waits apart
 * is their place: the innermost frame that is the program's own. All of this needs names. */
#pragma once

#include "report/profile/profile.h"

bool frame_is_kernels(const struct profile *profile, uint32_t frame);
/* The kernel's, or a language's run-time library's, even where that is linked into the program. */
bool frame_is_systems(const struct profile *profile, uint32_t frame);

/* An index in the stack. Where no frame is the program's, the one that says most. */
size_t stack_place(const struct profile *profile, struct stack stack);
