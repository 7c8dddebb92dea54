/* What a user may have meant by a pattern that fits no function. */
#pragma once

#include "report/names/pattern.h"

/* Appends " (nearest: A, B, C)" with short forms of `names`, or nothing if none is near. */
void suggestions_put(struct buffer *line, const struct name_pattern *pattern,
                     const char *const *names, size_t count);
