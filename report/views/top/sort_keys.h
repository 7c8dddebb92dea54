/* What --sort can tell rows apart by. */
#pragma once

#include "report/profile/profile.h"

/* One frame of some samples. */
struct sort_subject {
    struct profile *profile;
    const struct bucket *bucket;
    uint32_t frame;
};

/* `text` is the profile's own copy, so equal texts are one pointer. It is NULL for a number. */
struct sort_value {
    const char *text;
    int64_t number;
    bool is_path; /* A table shows only its last part. */
};

struct sort_key {
    const char *name, *title;
    unsigned needs;
    bool is_number;
    bool shows_names;
    bool at_source; /* Of a branch, not at its target. */
    struct sort_value (*value)(const struct sort_subject *subject);
};

enum { SORT_KEYS_MAX = 12 };

struct sort_order {
    const struct sort_key *keys[SORT_KEYS_MAX];
    size_t count;
    unsigned needs;
    bool shows_names;
};

bool sort_order_parse(struct sort_order *order, const char *text);
