/* Reads the symbols of binaries' files: from the cache, or else from objdump, side by side. It sets
 * `symbols`, `stripped`, `trouble` and `blame` in their sources. Private to report/symbols. */
#pragma once

#include "report/symbols/name_sources.h"
#include "report/symbols/tools/toolbox.h"

NEVER_NULL struct symbol_reading *symbol_reading_begin(struct toolbox *toolbox, bool use_cache,
                                                       struct name_sources *const *sources,
                                                       size_t count);
/* The slow part. With no `activity` to show as progress, it is fit for the background. */
void symbol_reading_run(struct symbol_reading *reading, const char *activity);
/* Fills the cache, and frees the reading. */
void symbol_reading_end(struct symbol_reading *reading);
