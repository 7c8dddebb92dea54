/* The name of an event that its recording does not name. */
#pragma once

#include "common/buffer.h"
#include "common/perf/format.h"

/* Appends what one would pass to -e, such as "cycles:u". */
void event_name_of_attr(const struct attr *attr, struct buffer *name);
