/* Files to and from a device. On failure, link_cause() tells why, unless the link is lost. */
#pragma once

#include <stdio.h>

#include "report/device/link.h"

/* What was at `path` is removed first. The file appears there whole or not at all, and can be run.
 * The agent has entered a home. */
bool transfer_to_device(struct link *link, struct span bytes, const char *path);
/* A regular file of at most `limit` bytes. `into` may be left with a part. */
bool transfer_from_device(struct link *link, const char *path, uint64_t limit, FILE *into);
