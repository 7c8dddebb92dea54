/* The rules that analysis has found so far, each with all the code that it holds for. A function's
 * frame stays the same through most of its body, so one analysis answers for many addresses, and
 * a later one stops where it meets known code. Zeroed storage knows nothing. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/unwind/rule.h"

enum { PIECE_SIZE = 64, IN_PIECE = PIECE_SIZE - 2 };

/* The part of an aligned piece of a file that has one rule. */
struct patch {
    uint32_t object, piece; /* `piece` is its offset, with the Thumb bit of that code. */
    uint32_t halfwords;     /* A mask. */
    uint32_t rule;
};

struct known_code {
    VEC(struct rule) rules;
    VEC(struct patch) patches;
    struct hash_index index;

    /* Set by the owner: the segment that positions count from. */
    uint32_t object, segment_offset;
};

/* The id of the rule for the instruction at an offset in any file, or NO_ID. */
static inline uint32_t known_code_find_in(const struct known_code *known, uint32_t object,
                                          uint32_t offset)
{
    uint32_t piece = offset & ~(uint32_t)IN_PIECE;
    struct hash_probe probe = hash_index_probe(&known->index, hash_file_offset(object, piece));

    while (hash_index_next(&known->index, &probe)) {
        const struct patch *patch = &known->patches.items[probe.id];
        if (patch->halfwords >> (offset & IN_PIECE) / 2 & 1 && patch->piece == piece &&
            patch->object == object)
            return patch->rule;
    }
    return NO_ID;
}

static inline uint32_t known_code_find(const struct known_code *known, uint32_t position)
{
    return known_code_find_in(known, known->object, known->segment_offset + position);
}

/* A pc does not tell its instruction set, but known code does. */
static inline uint32_t known_code_find_pc(const struct known_code *known, uint32_t object,
                                          uint32_t offset, uint32_t thumb_bit)
{
    uint32_t id = known_code_find_in(known, object, offset | thumb_bit);
    return id == NO_ID && thumb_bit ? known_code_find_in(known, object, offset) : id;
}

/* For a simple rule. Returns its id, which is `likely` if that is the same. `likely` may be NO_ID.
 */
uint32_t known_code_add_rule(struct known_code *known, const struct rule *rule, uint32_t likely);
/* Says that the rule holds from `start` up to `end`, wherever no other does yet. */
void known_code_cover(struct known_code *known, uint32_t start, uint32_t end, uint32_t rule);
void known_code_deinit(struct known_code *known);
