/* 32-bit ARM, with Thumb. The kernel numbers its registers as DWARF does. */
#pragma once

#include "common/machine/arm_decode.h"

extern const struct machine machine_arm;
