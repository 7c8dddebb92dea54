/* The files behind executable mappings. Each is mapped once, when a process first maps it, so it
 * stays readable if it is deleted afterwards. A file that is not the one that the process mapped
 * is never used. Zeroed storage is an empty table. */
#pragma once

#include "common/buffer.h"
#include "common/containers/blob_set.h"
#include "common/elf.h"
#include "common/perf/task_records.h"

/* It never changes or moves, so another thread may read it. */
struct binary {
    uint32_t id; /* Its place in the table, and the `object` of its mappings. */
    char *path;
    bool is_readable;
    struct elf elf;
    struct build_id build_id, identity;
    struct span mapping;  /* Ours, of the file. */
    struct buffer copied; /* Or, for a vDSO, its bytes. */
};

struct binaries {
    VEC(struct binary *) all;
    struct blob_set identities; /* Numbered like `all`. */
    struct blob_set paths;
    VEC(uint32_t) announced; /* For each path, the binary whose build id was written last. */
};

/* Whether `elf` may be used now. Copying over a program that has ended changes our mapping too. */
bool binary_is_intact(const struct binary *binary);

/* `mapped_at` is the wall-clock time of the mapping. Appends the records that a reader needs before
 * the mapping's own: the build id, and the image of the vDSO. */
NEVER_NULL const struct binary *binaries_identify(struct binaries *binaries,
                                                  const struct map_record *map, uint64_t mapped_at,
                                                  struct buffer *out);
void binaries_deinit(struct binaries *binaries);
