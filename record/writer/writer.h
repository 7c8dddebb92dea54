/* The thread that does all that can be slow: naming, gzip, writing and syncing. The sampler hands
 * it blocks of records and never waits for it, so slow flash does not stall the rings. */
#pragma once

#include "record/symbols/hits.h"
#include "record/writer/output.h"

/* What to do after a block. */
enum writer_action {
    WRITER_GO_ON,
    WRITER_CHECKPOINT,
    WRITER_PUBLISH,  /* The start has succeeded, so the file takes its name. */
    WRITER_SNAPSHOT, /* Of the flight recorder. */
    WRITER_CLOSE,
};

/* With a `window` it is a flight recorder, and `max_size` limits its memory instead of the file. */
struct writer *writer_create(struct output_settings settings, uint64_t window, struct hits *hits);
/* Closes it first if need be. */
void writer_destroy(struct writer *writer);

/* Takes the records and leaves the buffer empty. `now` is on their clock. */
void writer_submit(struct writer *writer, struct buffer *records, enum writer_action action,
                   uint64_t now);
/* Waits until all that was submitted is done. */
void writer_wait(struct writer *writer);

/* Whether so much waits that samples should be dropped, to keep memory bounded. */
bool writer_is_behind(struct writer *writer);
/* Whether all other records should be dropped too. */
bool writer_is_full(struct writer *writer);
enum output_state writer_state(struct writer *writer);
/* Of the last file, once it is closed. */
struct output_totals writer_totals(const struct writer *writer);
