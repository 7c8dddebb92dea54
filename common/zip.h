/* The members of a zip archive, which is what an application package (.apk, .hap) is. They are read
 * in place, and nothing in the archive is trusted. */
#pragma once

#include "common/cursor.h"

/* Between the path of an archive and the name of a member, as Android writes it. */
#define ZIP_SEPARATOR "!/"

enum { ZIP_STORED = 0, ZIP_DEFLATED = 8 };

struct zip_member {
    struct span name;
    uint16_t method;
    uint32_t size, packed_size;
    uint32_t header_offset;
};

bool zip_recognize(struct span bytes);
/* For zip_next(). Its `overrun` is set if there is no directory, or once that proves damaged. */
struct cursor zip_directory(struct span archive);
bool zip_next(struct cursor *directory, struct zip_member *member);
/* Without data if the archive is damaged. */
struct span zip_packed_bytes(struct span archive, const struct zip_member *member);
/* The stored member that a loader has mapped, if it mapped the archive from `offset` on. */
bool zip_find_mapped(struct span archive, uint64_t offset, struct zip_member *member);
