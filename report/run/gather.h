/* After a run, fills the store with the binaries that the recording needs, so that later views need
 * neither options nor the device. */
#pragma once

#include "report/device/link.h"
#include "report/options.h"

typedef VEC(char *) path_list;

/* Adds what a pushed file or folder gives for --binaries: itself, if it can hold code, and the
 * debug files beside it. The caller frees the paths. */
void gather_pushed(const char *pushed, path_list *found);
/* `link` may be NULL. Whatever is wrong with the recording is left for the view to tell. */
void gather_binaries(const struct options *options, struct link *link);
