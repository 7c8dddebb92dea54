/* The files that a binary's debug information points to: .dwo, .dwp and dwz's shared file. Each has
 * an id that only a reader of DWARF can check, so this merely lists where one may be. */
#pragma once

#include "report/binaries/search.h"

/* Appends paths of regular files, for the caller to free. */
void companions_list(const struct search *search, const struct companion *wanted,
                     file_paths *paths);
