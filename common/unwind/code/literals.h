/* ARM and Thumb code keeps constants among its instructions, wherever control does not flow: also
 * right behind a call that does not return. */
#pragma once

#include "common/unwind/code/code.h"

/* Whether such a pool starts at `position`, or behind padding there. */
bool literal_pool_at(const struct code *code, uint32_t position);
