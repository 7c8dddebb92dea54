/* Which functions are worth disassembling. Inlined code counts for the real function around it. */
#pragma once

#include "report/profile/profile.h"

struct hot_function {
    uint32_t function;
    const char *name;
    double percent;        /* Of the event in which it has its largest share. */
    double binary_percent; /* The same for its binary. */
};

typedef VEC(struct hot_function) hot_functions;

/* The functions that have samples of their own, hottest first. `totals` has one weight for
 * each event; NULL means the profile's. */
hot_functions hot_functions_find(struct profile *profile, const struct weight *totals);
