/* What recording.c needs from the reader of a format. To add one, add a row to its table. */
#pragma once

#include "report/input/field_writer.h"
#include "report/input/recording.h"
#include "report/input/source.h"

enum { READER_HEAD_SIZE = 112 };

struct part {
    FILE *file; /* NULL unless it is ours to close. */
    struct source *source;
};

/* All that a reader is given. It outlives the reader, which fills in `info` and sets `failed`. */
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

    /* As their namesakes in recording.h. `describe` may be NULL. */
    const struct entry *(*next)(struct recording *recording);
    bool (*dump_next)(struct recording *recording, const struct field_writer *out);
    void (*describe)(const struct recording *recording, const struct field_writer *out);
};

extern const struct reader perf_reader, ark_reader;

/* Makes PATH.0 the source, then PATH.1 and so on. The earlier ones stay open. False if there are no
 * more, or on a failure. */
bool recording_open_next_part(struct recording *recording);
/* Says that the source could not be read, and why. Returns false. */
bool recording_fail_to_read(struct recording *recording);
