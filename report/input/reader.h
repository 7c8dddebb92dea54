/* What recording.c needs from the reader of a format. To add one, add a row to its table.
 *
 * Parsers print nothing: bytes that are short or make no sense leave their cursor `overrun`. The
 * reader that made the cursor knows the offset, and warns or calls recording_fail(). */
#pragma once

#include "common/diag.h"
#include "report/input/entry.h"
#include "report/input/field_writer.h"
#include "report/input/recording_info.h"
#include "report/input/source.h"

enum { READER_HEAD_SIZE = 112 };

struct part {
    FILE *file; /* NULL unless it is ours to close. */
    struct source *source;
};

/* All that a reader is given. It outlives the reader, which fills in `info`. */
struct recording {
    struct source *source; /* That of the latest part. */
    struct input_settings settings;
    struct recording_info info;
    bool failed;

    char *path; /* Of the first part; NULL if it has none. */
    VEC(struct part) parts;
    const struct reader *reader;
    void *state; /* The reader's. */
};

struct reader {
    /* `head` is the first READER_HEAD_SIZE bytes, or all of a shorter file. */
    bool (*recognize)(struct span head);
    /* The source is at its start. `close` is called even if this fails. */
    bool (*open)(struct recording *recording);
    void (*close)(struct recording *recording);

    /* As their namesakes in recording.h. `next_briefly` and `describe` may be NULL. */
    const struct entry *(*next)(struct recording *recording);
    size_t (*next_briefly)(struct recording *recording, struct brief_sample *samples);
    bool (*dump_next)(struct recording *recording, const struct field_writer *out);
    void (*describe)(const struct recording *recording, const struct field_writer *out);
};

extern const struct reader perf_reader, ark_reader;

/* These make a new part the source. */
void recording_add_part(struct recording *recording, FILE *file, struct source *source);
bool recording_open_part(struct recording *recording, const char *path);
/* Makes PATH.0 the source, then PATH.1 and so on. The earlier ones stay open. False if there are no
 * more, or on a failure. */
bool recording_open_next_part(struct recording *recording);

/* fail(), which also ends the stream. */
#define recording_fail(recording, ...) ((recording)->failed = true, fail(__VA_ARGS__))
/* Says that the source could not be read, and why. Returns false. */
bool recording_fail_to_read(struct recording *recording);
