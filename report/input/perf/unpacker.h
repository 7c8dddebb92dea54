/* The one zstd stream that runs through all of a file's COMPRESSED records. Zeroed storage is ready
 * for the first. */
#pragma once

#include "common/cursor.h"

struct unpacker {
    void *zstd;
    struct span input;   /* What is left of the current record. The caller sets it. */
    const char *problem; /* NULL, or why no more will come. */
};

/* Whether this program was built with libzstd. */
bool unpacker_is_available(void);
/* 0 if it needs more input, or has a problem. */
size_t unpacker_read(struct unpacker *unpacker, void *bytes, size_t size);
void unpacker_deinit(struct unpacker *unpacker);
