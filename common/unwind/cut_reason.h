/* A step knows only that it failed. The frames before it may show the cause. */
#pragma once

#include "common/unwind/frames.h"

/* For a walk that has stopped with `end`, and whose last frame has a site. It may be STACK_WHOLE.
 */
enum stack_end cut_reason(const struct frames *frames, enum stack_end end);
