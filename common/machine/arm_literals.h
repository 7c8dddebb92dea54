/* ARM and Thumb code keeps constants among its instructions, wherever control does not flow: also
 * right behind a call that does not return. */
#pragma once

#include "common/machine/code.h"

/* Whether such a pool starts at `position`, or behind padding there. */
bool arm_is_literal_pool(const struct code *code, uint32_t position);
/* How many of `size` bytes at `start` precede the first constant that code before `position` loads.
 */
uint32_t arm_bytes_before_literal(const struct code *code, uint32_t position, uint32_t start,
                                  uint32_t size);
bool arm_is_nop(const struct code *code, uint32_t position);
