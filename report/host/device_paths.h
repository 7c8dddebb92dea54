/* Paths on the device, and where they lead on this machine. Results are the caller's to free. */
#pragma once

#include "common/compiler.h"

/* Points into `path`. */
const char *path_last_part(const char *path);
/* Without the last slash, so "" for a file in the root, and "." if there is no slash. */
NEVER_NULL char *path_folder(const char *path);

/* Follows the links in a device's `path` as the device would if `root` were its /: neither an
 * absolute link nor `..` leads out. The result is a device path again, with no links in it, so
 * `root` and it together name the file. NULL if links go round in a circle. */
char *path_resolve_in_root(const char *root, const char *path);
/* The two together, for opening. */
char *path_in_root(const char *root, const char *path);
