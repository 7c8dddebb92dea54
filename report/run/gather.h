/* After a run, fills the store with the binaries that the recording needs, so that later views need
 * neither options nor the device. */
#pragma once

#include "report/device/link.h"
#include "report/options.h"

typedef VEC(char *) path_list;

/* Adds the debug files that lie beside a program, for the caller to free. */
void gather_debug_files(const char *program, path_list *found);
/* `link` may be NULL. Whatever is wrong with the recording is left for the view to tell. */
void gather_binaries(const struct options *options, struct link *link);
