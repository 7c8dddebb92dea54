/* x86. Its programs nearly always have unwind tables, so it has no decoder. */
#pragma once

#include "common/machine/machine.h"

extern const struct machine machine_x86_64, machine_i386;
