/* AArch64. Encodings are those of Arm's DDI 0487. The kernel numbers registers as DWARF does. */
#pragma once

#include "common/machine/machine.h"

enum { A64_FP = 29, A64_LR = 30, A64_SP = 31, A64_PC = 32 };

extern const struct machine machine_aarch64;
