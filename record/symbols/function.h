/* What a symbol table says about the surroundings of one address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Every address from `start` up to `end` has the same answer. */
struct function {
    uint64_t start, end;
    const char *name; /* NULL between functions. */
};

/* Of two names for one address, the exported one, then the one that looks less internal, then the
 * longer one, as Linux perf chooses. */
static inline bool alias_is_better(const char *name, bool is_global, const char *rival,
                                   bool rival_is_global)
{
    size_t underscores = strspn(name, "_"), rival_underscores = strspn(rival, "_");

    if (is_global != rival_is_global)
        return is_global;
    if (underscores != rival_underscores)
        return underscores < rival_underscores;
    return strlen(name) > strlen(rival);
}
