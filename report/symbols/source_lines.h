/* Gives named frames their source lines and inlined functions. Private to report/symbols. */
#pragma once

#include "report/symbols/name_library.h"

/* For the frames from `first` on, as namer_find_lines() describes. */
bool source_lines_find(struct profile *profile, struct name_library *library, size_t first,
                       bool inlined);
