/* The rule cache. A site is one pc in one file, with all that the walker has learnt about it. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/machine/code.h"
#include "common/unwind/rule.h"

/* What the walker's owner supplies. An object is what mappings call so. */
struct rule_source {
    void *context;
    /* The file, which stays in place. NULL if it cannot be had. */
    const struct elf *(*open)(void *context, uint32_t object);
    /* From the tables of a file that `open` gave, for the instruction at an ELF address. */
    struct rule (*find_rule)(void *context, uint32_t object, const struct elf *elf,
                             uint64_t address);
    /* Optional. With it, a vDSO that `open` cannot give is crossed by a guess. */
    bool (*is_vdso)(void *context, uint32_t object);

    size_t sites_max;  /* The cache starts afresh when it holds more. */
    bool only_certain; /* Stop at a doubtful frame, as someone else will go on from there. */
};

/* Stands for the object of the leaf functions that the kernel gives ARMv5 and ARMv6 programs at a
 * fixed address, for atomics and thread-local storage. No mapping is reported for them. */
#define KERNEL_HELPERS NO_ID

/* What stands before a return address. */
enum site_call {
    SITE_UNREADABLE, /* The file is missing. */
    SITE_VDSO,       /* The same, for the vDSO. */
    SITE_NO_CALL,
    SITE_ANY_CALLEE,   /* A call that could have led anywhere. */
    SITE_DIRECT_CALL,  /* A call to `callee`, whose end has not been looked for. */
    SITE_KNOWN_CALLEE, /* A call that stays within `callee_size` bytes of `callee`. */
};

struct site {
    uint32_t offset; /* In the file, modulo 4 GB. A return address keeps its Thumb bit. */
    uint32_t object;
    bool exact; /* Not a return address. */
    bool plain; /* Its rule is plain and firm. */
    uint8_t call;
    struct rule rule;
    uint32_t callee, callee_size; /* By file offsets. */

    /* For a plain site: the caller that it had last, in an address space of that version. */
    uint32_t caller;
    uint64_t caller_pc, caller_version;
};

struct sites {
    struct rule_source source;
    VEC(struct site) all;
    struct hash_index index;

    /* The segment of the last site learnt, which the next is likely to share. */
    uint32_t object, segment_offset;
    const struct elf *elf;
    struct code code;
};

/* Learns a site that is not in the cache. Returns its index. */
uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint32_t offset, bool exact);
/* Turns a SITE_DIRECT_CALL into one of the other two kinds of call. */
void sites_measure_callee(struct sites *sites, const struct machine *machine, struct site *site);
/* Empties a cache that has grown past its limit, which voids all indexes. */
void sites_trim(struct sites *sites);
void sites_deinit(struct sites *sites);

/* In 32-bit arithmetic: this runs for each frame, on small CPUs. */
static inline uint32_t site_hash(uint32_t object, uint32_t offset)
{
    uint32_t hash = (offset + (object << 20)) * 0x9e3779b1U;
    return hash ^ hash >> 16;
}

/* NO_ID if it is not in the cache. */
static inline uint32_t sites_find(const struct sites *sites, uint32_t object, uint32_t offset,
                                  bool exact)
{
    struct hash_probe probe = hash_index_probe(&sites->index, site_hash(object, offset));

    while (hash_index_next(&sites->index, &probe)) {
        const struct site *site = &sites->all.items[probe.id];
        if (LIKELY(site->offset == offset && site->object == object && site->exact == exact))
            return probe.id;
    }
    return NO_ID;
}

/* Whether the call before `site` is known to be one that could have led to `callee`. */
static inline bool site_may_call(const struct site *site, const struct site *callee)
{
    if (site->call == SITE_KNOWN_CALLEE)
        return callee->object == site->object && callee->offset - site->callee < site->callee_size;
    return site->call == SITE_ANY_CALLEE;
}
