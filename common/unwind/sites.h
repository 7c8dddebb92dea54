/* The rule cache. A site is one pc in one file, with all that the walker has learnt about it.
 * Samples can land anywhere, so one site also stands for all the pcs in the body of a function. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/key_set.h"
#include "common/containers/vec.h"
#include "common/go_table.h"
#include "common/machine/code.h"
#include "common/unwind/code/question.h"

/* What the walker's owner supplies. An object is what mappings call so. */
struct rule_source {
    void *context;
    /* The file, which stays in place for as long as this gives it. NULL if it cannot be had. */
    const struct elf *(*open)(void *context, uint32_t object);
    /* From the tables of a file that `open` gave, for the instruction at an ELF address. */
    struct rule (*find_rule)(void *context, uint32_t object, const struct elf *elf,
                             uint64_t address);
    /* Optional: the mapping's path, which may say what to do where `open` gives nothing. */
    const char *(*path_of)(void *context, uint32_t object);
    /* Optional: reads a process as it is now, for its JIT code. */
    bool (*read_memory)(int32_t tid, uint64_t address, void *bytes, size_t size);

    size_t sites_max;  /* The cache starts afresh when it holds more. */
    bool only_certain; /* Stop at a doubtful frame, as someone else will go on from there. */
};

/* Stands for the object of the leaf functions that the kernel gives ARMv5 and ARMv6 programs at a
 * fixed address, for atomics and thread-local storage. No mapping is reported for them. */
#define KERNEL_HELPERS NO_ID
/* Plus a pid, it stands for the object of that process's JIT code. Offsets are then addresses. */
#define GENERATED_CODE 0x80000000U

/* What stands before a return address. */
enum site_call {
    SITE_UNREADABLE,   /* The file is missing. */
    SITE_VDSO,         /* The same, for the vDSO. */
    SITE_STACK_SWITCH, /* A call to `callee`, which comes back on another stack. */
    SITE_NO_CALL,
    SITE_ANY_CALLEE,   /* A call that could have led anywhere. */
    SITE_DIRECT_CALL,  /* A call to `callee`, which has at least `callee_size` bytes. */
    SITE_KNOWN_CALLEE, /* A call that stays within `callee_size` bytes of `callee`. */
};

/* Where the return address is not, or not always, to be had by the rule: see lost_link.h. */
enum site_link {
    LINK_BY_RULE,
    LINK_IN_UNWINDER, /* The rule holds, but its slots may have been overwritten. */
    LINK_IN_CONTEXT,  /* There is no rule. `caller` is the offset of the site in swapcontext(). */
};

struct site {
    uint32_t offset; /* In the file, modulo 4 GB. A return address keeps its Thumb bit. */
    uint32_t object;
    bool exact;              /* Not a return address. */
    bool simple, plain;      /* Its rule is so, and always holds. */
    bool calls_prologue;     /* The call is to a function that starts by making a frame. */
    bool may_start_function; /* As a return address it may have been planted: see judge(). */
    uint8_t call, link;
    uint8_t
        base_index; /* Of its rule's base among the preserved registers, or PRESERVED_MAX + 1. */
    struct rule rule;
    uint32_t callee, callee_size; /* By file offsets. */
    union {
        uint32_t learnt_at; /* For JIT code, which may be replaced: roughly in seconds. */
        uint32_t tag;       /* For other code: see walk_tag(). */
    };

    /* For a simple site: the caller that it had last, in an address space with that stamp. */
    uint64_t caller_pc;
    uint32_t caller, caller_stamp;
};

struct known_object {
    bool is_generated;
    struct go_table *go;  /* NULL if it has no Go code. */
    uint32_t swapcontext; /* From lost_link_find_swapcontext(), or 0 until that is needed. */
};

struct sites {
    struct rule_source source;
    VEC(struct site) all;
    struct hash_index index;
    struct known_code known;
    VEC(uint32_t) of_rule; /* For a known rule, the site that its pcs share, or NO_ID. */
    struct scratch scratch;
    bool kernel_is_wide; /* Set by the owner: it samples more registers than the process has. */

    /* The segment of the last site learnt, which the next is likely to share. */
    uint32_t object, segment_offset;
    const struct elf *elf;
    struct code code;

    struct key_set object_keys;
    VEC(struct known_object) objects; /* Beside the keys. */
    uint32_t latest_object;           /* The index of the last one asked for. */
};

/* Learns a site that is not in the cache. Returns its index. */
uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint32_t offset, bool exact);
/* Whether a mapping of this object holds JIT code. Its sites come from generated_code.h. */
bool sites_is_generated(struct sites *sites, uint32_t object);
/* Makes the site's segment the current one. If it cannot, `elf` tells whether the file is there. */
bool sites_open_segment(struct sites *sites, const struct machine *machine,
                        const struct site *site);
/* Adds a site of which nothing is known yet, as the last. */
NEVER_NULL struct site *sites_make(struct sites *sites, uint32_t object, uint32_t offset,
                                   bool exact);
/* Empties a cache that has grown past its limit, which voids all indexes. */
void sites_trim(struct sites *sites);
void sites_deinit(struct sites *sites);

/* NO_ID if it is not in the cache. */
static inline uint32_t sites_find(const struct sites *sites, uint32_t object, uint32_t offset,
                                  bool exact)
{
    struct hash_probe probe = hash_index_probe(&sites->index, hash_file_offset(object, offset));

    while (hash_index_next(&sites->index, &probe)) {
        const struct site *site = &sites->all.items[probe.id];
        if (LIKELY(site->offset == offset && site->object == object && site->exact == exact))
            return probe.id;
    }
    return NO_ID;
}

/* The same for an interrupted pc, which may also get the site of another. */
static inline uint32_t sites_find_shared(const struct sites *sites, const struct machine *machine,
                                         uint32_t object, uint32_t offset)
{
    uint32_t rule = known_code_find_pc(&sites->known, object, offset, machine->thumb_bit);
    uint32_t id = rule < sites->of_rule.count ? sites->of_rule.items[rule] : NO_ID;

    return id != NO_ID ? id : sites_find(sites, object, offset, true);
}

static inline bool site_is_generated(const struct site *site)
{
    return site->object >= GENERATED_CODE && site->object != KERNEL_HELPERS;
}

/* Whether the call before `site` is known to be one that could have led to `callee`. */
static inline bool site_may_call(const struct site *site, const struct site *callee)
{
    if (site->call >= SITE_DIRECT_CALL || site->call == SITE_STACK_SWITCH)
        return callee->object == site->object &&
               callee->offset - (site->callee & ~1U) < site->callee_size;
    return site->call == SITE_ANY_CALLEE;
}
