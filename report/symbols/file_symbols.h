/* Reads the symbols of binaries' files: from the cache, or else from objdump, side by side. */
#pragma once

#include "report/symbols/name_sources.h"

/* Fills `symbols`, `stripped` and `trouble` of the wanted sources that have files and are not
 * loaded. It fails if there is no objdump to run, unless the recording has names of its own. */
bool file_symbols_load(struct name_library *library);
