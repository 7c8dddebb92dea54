/* The bytes of a binary: a mapping of its file, or a copy. A mapping costs no memory, but keeps a
 * deleted file's disk space, and changes when the file is overwritten. */
#pragma once

#include <sys/stat.h>

#include "common/perf/task_records.h"

struct image {
    struct span bytes;
    struct span pages; /* Ours, around the bytes. */
    int fd;            /* -1 for a copy. */
    struct stat file;  /* As it was when it was opened. */
    bool was_settled;  /* Its ctime was, then. */
};

/* False unless `way` leads to `file`, and that can be read. */
bool image_open(struct image *image, const char *way, const struct stat *file);
/* Memory for the caller to fill. NULL if there is none. */
uint8_t *image_allocate(struct image *image, size_t size);
void image_deinit(struct image *image);

/* Gives up all but `part` of the bytes. */
void image_narrow(struct image *image, struct span part);
/* Turns a mapping into a copy, unless the file has changed. */
void image_detach(struct image *image);

/* Whether it is certain that the image has the contents that `file` has. */
bool image_is_of(const struct image *image, const struct stat *file);
/* For a mapping: whether it is certain that the file is as it was. A copy never changes. */
bool image_is_unchanged(const struct image *image);
bool image_holds_deleted_file(const struct image *image);

/* Whether a file's time stamp may stand for a moment after `time`. One in the future tells nothing:
 * many devices boot into 1970. */
bool stamp_may_follow(struct timespec stamp, uint64_t time);
/* Whether it is so old that the next change will get another. */
bool stamp_is_settled(struct timespec stamp);
