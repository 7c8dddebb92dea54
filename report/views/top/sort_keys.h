/* What --sort can tell rows apart by. */
#pragma once

#include "report/analysis.h"

/* One frame of some samples. */
struct sort_subject {
    struct profile *profile;
    const struct bucket *bucket;
    uint32_t frame;
    const struct sort_key *key;
};

/* `text` is the profile's own copy, so equal texts are one pointer. It is NULL for a number. */
struct sort_value {
    const char *text;
    int64_t number;
    bool is_path;    /* A table shows only its last part. */
    bool is_literal; /* The text is JSON: a field's number, or null. */
};

struct sort_key {
    const char *name, *title;
    unsigned needs;
    bool is_number;
    bool shows_names;
    bool at_source; /* Of a branch, not at its target. */
    struct sort_value (*value)(const struct sort_subject *subject);
    size_t field; /* Of a tracepoint's field: its place among the order's `fields`. */
};

enum { SORT_KEYS_MAX = 12 + PICKED_FIELDS_MAX, FIELD_NAME_SIZE = 256 };

/* It points into itself. */
struct sort_order {
    const struct sort_key *keys[SORT_KEYS_MAX];
    size_t count;
    unsigned needs;
    bool shows_names;

    struct field_names fields;
    struct sort_key field_keys[PICKED_FIELDS_MAX];
    char field_texts[PICKED_FIELDS_MAX][FIELD_NAME_SIZE];
};

/* A word that is no other key is taken for a tracepoint's field. */
bool sort_order_parse(struct sort_order *order, const char *text);
/* Once the recordings are read: whether they have those fields. */
bool sort_order_check_fields(struct analysis *analysis);
