/* The binaries behind executable mappings, each with its identity. A file is opened when a process
 * first maps it, and stays readable until it is dropped, whatever becomes of its path. */
#pragma once

#include <stdatomic.h>

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/identity.h"
#include "record/binaries/mapped_file.h"

struct address_range {
    uint64_t start, end;
};

typedef VEC(struct address_range) address_ranges;

struct binary {
    /* These never change, so another thread may read them. */
    uint32_t id; /* The `object` of its mappings. No other binary ever has it. */
    char *path;  /* For a member of an archive, ARCHIVE!/MEMBER. */
    struct build_id identity;
    bool is_readable;
    struct elf elf;
    struct image image;
    int32_t pid; /* For JIT code, the process that mapped it; else 0. */
    uint64_t offset_in_archive;
    size_t file_path_size; /* The part of `path` that the kernel reports. */

    atomic_uint intact_at; /* A hash of the file's last change that left it the same binary. */
    uint64_t intact_before_round, next_look;

    /* For unused_binaries.c. */
    uint64_t opened_at, used_at;
    int32_t user;
    uint64_t user_address;
    bool is_deleted;

    /* For hits.c. */
    address_ranges looked_up;
    uint32_t edition;
    struct elf_functions *functions;
    struct jit_map *jit_map;
};

struct binaries {
    VEC(struct binary *) all; /* In no order. */
    struct hash_index by_id, by_path;
    uint32_t next_id;
    uint64_t round;      /* The sampler counts it up. */
    uint64_t started_at; /* By the wall clock. */
    size_t copied, copies_max;
    bool saw_thumb;
    struct binary *vdsos[2]; /* For 32-bit and 64-bit processes. They are never dropped. */
};

void binaries_init(struct binaries *binaries);
/* Zeroed storage may be passed too. */
void binaries_deinit(struct binaries *binaries);

/* Appends the image of the vDSO, when that is new. */
NEVER_NULL struct binary *binaries_identify(struct binaries *binaries,
                                            const struct sighting *sighting, struct buffer *out);
/* NULL if it has been dropped. */
struct binary *binaries_find(const struct binaries *binaries, uint32_t id);
/* Frees the one at that place in `all`, to which the last one moves. */
void binaries_drop(struct binaries *binaries, size_t place);

/* Whether `elf` may be used now. Copying over a program that has ended changes our mapping too. */
bool binary_is_intact(struct binary *binary);
/* The same for unwinding, which asks for each new address, so the kernel is asked at most once a
 * round. NULL if it is not intact, or has been dropped. */
const struct elf *binaries_intact_elf(const struct binaries *binaries, uint32_t id);
/* Whether `map` is of the file that it keeps open, which no other can share an inode with. */
bool binary_holds_file_of(const struct binary *binary, const struct map_record *map);
