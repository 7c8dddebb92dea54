/* The bytes of a recording, from a file, a pipe or memory, inflated if they are gzipped. Offsets
 * count inflated bytes. Nothing here prints: a read that comes up short either met the end or left
 * a source_problem(), and only the caller knows which of those matter. */
#pragma once

#include <stdio.h>

#include "common/buffer.h"

/* What stands in for a pipe. `read` is like host_read(), but may also return FEED_IDLE, after a
 * short wait, to be called again. */
struct feed {
    ptrdiff_t (*read)(void *context, void *bytes, size_t size);
    void *context;
};

enum { FEED_IDLE = -2 };

struct feed feed_of_pipe(FILE *pipe);

/* The file stays the caller's. A pipe can seek at first, because what it gave is remembered: once
 * the format is known, call source_stream() or source_spool(). */
NEVER_NULL struct source *source_of_file(FILE *file);
NEVER_NULL struct source *source_of_feed(struct feed feed);
NEVER_NULL struct source *source_of_memory(struct span bytes);
void source_destroy(struct source *source);

/* Promises to go only forward from here, unless source_can_reread(). */
void source_stream(struct source *source);
/* Moves what a pipe has to a temporary file, so that it can seek for good. */
bool source_spool(struct source *source);

/* What is there now, up to `size` > 0 bytes, waiting only for the first. 0 if there are no more. */
size_t source_read(struct source *source, void *bytes, size_t size);
/* Appends `size` bytes, or all that are left and returns false. Memory is taken as they come, so
 * `size` need not be believable. */
bool source_append(struct source *source, uint64_t size, struct buffer *out);
/* False beyond the end. In gzip, going back means inflating from the start again. */
bool source_seek(struct source *source, uint64_t offset);
uint64_t source_offset(const struct source *source);

/* Whether source_reread() works, which leaves the offset alone. */
bool source_can_reread(const struct source *source);
bool source_reread(struct source *source, uint64_t offset, void *bytes, size_t size);
/* The same for another thread, and only of a file. It leaves no problem, and may fail for none. */
bool source_peek(const struct source *source, uint64_t offset, void *bytes, size_t size);

/* NULL, or why the last read came up short before the end: "Input/output error". */
const char *source_problem(const struct source *source);
/* Whether the end came in the middle of a gzip member. */
bool source_is_torn(const struct source *source);
bool source_is_gzipped(const struct source *source);
/* From 0 to 1, or negative for a pipe. */
double source_progress(const struct source *source);
