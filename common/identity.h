/* A binary's identity: one value, by which `record` names what ran and `report` knows a file.
 *
 * It is the linker's build id. For a file without one it is made from the code, and has the same
 * form, so whatever is keyed by build id serves both. A path is only a hint where to look. */
#pragma once

#include "common/elf.h"

enum identity_kind {
    IDENTITY_UNSTATED,  /* The recording says nothing. The value's size is 0. */
    IDENTITY_BUILD_ID,  /* The linker's. */
    IDENTITY_CODE,      /* Hashes of a file that has no build id. */
    IDENTITY_UNCHECKED, /* The recorder could not read the file, and knows nothing against its path.
                         */
    IDENTITY_UNKNOWN,   /* What ran was gone, and no file may stand in for it. */
};

enum identity_kind identity_kind(const struct build_id *id);
/* The one value of either of the last two kinds. */
struct build_id identity_lacking(enum identity_kind kind);
/* It reads at most two megabytes of the file. */
struct build_id identity_of(const struct elf *elf);
/* Whether `elf` is that binary, or a stripped, unstripped or debug-only form of it. */
bool identity_fits(const struct build_id *id, const struct elf *elf);

/* What all forms of a binary have in common, and few others: a key under which to file them. */
struct build_id identity_key(const struct build_id *id);
/* The same for a file, from its headers alone. */
struct build_id identity_key_of(const struct elf *elf);

/* For other tools: the build id in hex, or "" for any other kind. */
static inline char *identity_build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
    return build_id_text(identity_kind(id) == IDENTITY_BUILD_ID ? id : &(struct build_id){0}, text);
}

/* Whether it can tell one file from another. */
static inline bool identity_is_known(const struct build_id *id)
{
    return identity_kind(id) == IDENTITY_BUILD_ID || identity_kind(id) == IDENTITY_CODE;
}
