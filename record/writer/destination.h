/* Where a recording's bytes go: a file, or a stream that cannot be rewritten. A file starts under
 * a temporary name, so that nothing happens to an earlier one until the recording is under way.
 *
 * The functions that return an int give 0 or an errno, with no message: what a failed write means
 * is for the caller to say. */
#pragma once

#include "common/cursor.h"

struct destination {
    const char *name; /* For messages. */
    bool is_stream;
    int fd;
    char *path, *temporary_path; /* The second is NULL once the file is published. */
};

/* Whether the recording takes standard output, so that the command must not. */
bool destination_is_stdout(const char *path);
bool destination_is_stream(const char *path);
/* For one that is opened much later: whether it could be now. It leaves nothing behind. */
bool destination_check(const char *path);

/* For the caller to free: ".old" if that `may_be_old` and is free, or else the number after the
 * highest that the path has beside it, so that the numbers keep the files' order. */
char *destination_unused_suffix(const char *path, bool may_be_old);

bool destination_open(struct destination *destination, const char *path);
/* Gives a file its name. One that had the name gets `suffix` added to it. */
bool destination_publish(struct destination *destination, const char *suffix);
/* Removes a file that was never published. */
int destination_close(struct destination *destination);

/* Makes sure that `size` bytes can be written at `offset` later on. */
int destination_reserve(const struct destination *destination, uint64_t offset, uint64_t size);
/* A stream ignores the offset. */
int destination_write(const struct destination *destination, uint64_t offset, struct span bytes);
int destination_truncate(const struct destination *destination, uint64_t size);
int destination_sync(const struct destination *destination);
