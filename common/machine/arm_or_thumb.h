/* ARM or Thumb? A sample does not hold the status register, and a stripped file has no mapping
 * symbols, so the code itself has to tell. */
#pragma once

#include "common/machine/code.h"

/* The position with bit 0 set if the code there is Thumb. */
uint32_t arm_or_thumb(const struct code *code, uint32_t position);
