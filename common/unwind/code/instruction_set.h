/* ARM or Thumb? A sample does not hold the status register, and a stripped file has no mapping
 * symbols, so the code itself has to tell. */
#pragma once

#include "common/unwind/code/code.h"

/* The position with bit 0 set if the code there is Thumb. Other CPUs' positions pass unchanged. */
uint32_t instruction_set_guess(const struct code *code, uint32_t position);
