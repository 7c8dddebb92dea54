/* The short forms of function names, for people: `json::dump` for a name of 400 characters. */
#pragma once

#include "common/buffer.h"
#include "common/containers/blob_set.h"

/* Stands for what is left out inside brackets. */
#define NAME_ELLIPSIS "\xe2\x80\xa6"

/* Appends the short form of a name that stands alone. */
void short_name_put(struct buffer *out, const char *name);

/* Replaces each of the names, which are shown together, by its short form, kept in `storage`. Names
 * that differ still do: each keeps a little of what tells it from the others. */
void short_names_replace(const char **names, size_t count, struct arena *storage);
