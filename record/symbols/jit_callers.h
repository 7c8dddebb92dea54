/* report finds the frames of an unfinished stack only later, when perf-PID.map is out of reach. So
 * each word of such a sample that points into JIT code counts as a hit. */
#pragma once

#include "record/symbols/hits.h"

void jit_callers_note(struct hits *hits, const struct binaries *binaries,
                      const struct address_space *space, const struct sample *sample);
