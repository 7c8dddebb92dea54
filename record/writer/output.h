/* One perf.data being written, plain or gzipped, as a file or in pipe mode.
 *
 * A file is valid from the moment that it has its name. Each checkpoint puts the data on the
 * medium and only then lets the header count it, and there is always room left to close it. */
#pragma once

#include "record/writer/metadata.h"

struct output_settings {
    const char *path;
    int gzip_level;    /* 0 for none. */
    uint64_t max_size; /* 0 for any. */
    const struct metadata *metadata;
};

enum output_state {
    OUTPUT_OK,
    OUTPUT_AT_LIMIT, /* It has reached `max_size`. */
    OUTPUT_FAILED,   /* And the user was told why. */
};

/* What it holds. */
struct output_totals {
    uint64_t samples, lost, trace_bytes, size;
};

/* The settings outlive it. */
struct output *output_open(const struct output_settings *settings);
/* Until then, a file has no name and closing it removes it. See destination_publish(). */
void output_publish(struct output *output, const char *suffix);

/* Takes as many of the records as fit. Once the state is not OK, it takes none. */
void output_append(struct output *output, struct span records);
void output_checkpoint(struct output *output);
enum output_state output_state(const struct output *output);

/* Also destroys it. Returns the last state. */
enum output_state output_close(struct output *output, struct output_totals *totals);
