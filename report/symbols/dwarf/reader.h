/* Source positions for the binaries that addr2line cannot read: those whose DWARF is spread over
 * several files. GNU's addr2line knows no split DWARF, LLVM's knows nothing of dwz, and neither
 * looks under a sysroot. */
#pragma once

#include "report/binaries/locator.h"
#include "report/symbols/dwarf/inquiry.h"

/* Answers the inquiry from the binary's debug file, with a note on whatever is missing or damaged.
 * False, with nothing done, if that file's DWARF is all in one piece. */
bool dwarf_read_if_spread(struct locator *locator, const struct binary *binary, bool inlined,
                          struct dwarf_inquiry *inquiry);
