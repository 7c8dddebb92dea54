/* The rules that analysis has found so far, each with all the code that it holds for. A function's
 * frame stays the same through most of its body, so one analysis answers for many addresses, and
 * a later one stops where it meets known code. Zeroed storage knows nothing. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/unwind/rule.h"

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

/* The id of the rule for the instruction at a position, or NO_ID. */
uint32_t known_code_find(const struct known_code *known, uint32_t position);
/* For a simple rule. Returns its id, which is `likely` if that is the same. `likely` may be NO_ID.
 */
uint32_t known_code_add_rule(struct known_code *known, const struct rule *rule, uint32_t likely);
/* Says that the rule holds from `start` up to `end`, wherever no other does yet. */
void known_code_cover(struct known_code *known, uint32_t start, uint32_t end, uint32_t rule);
void known_code_deinit(struct known_code *known);
