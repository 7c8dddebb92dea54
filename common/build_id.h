/* The identity of a binary, as its GNU build-id note and a recording give it. */
#pragma once

#include "common/cursor.h"

enum { BUILD_ID_MAX = 20, BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX + 1 };

/* Size 0 means unknown. The bytes behind `size` are zero. */
struct build_id {
    uint8_t size, bytes[BUILD_ID_MAX];
};

/* A longer id is cut, as perf.data cuts it. */
struct build_id build_id_from(struct span bytes);
/* From the contents of a note segment, or of /sys/kernel/notes. */
struct build_id build_id_in_notes(struct span notes, bool swap);
/* Trailing zeros do not count: old recordings pad a short id and do not give its size. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Lower-case hex. Returns `text`. */
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
