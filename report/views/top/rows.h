/* The rows of top: a profile's buckets, added up by sort keys. */
#pragma once

#include "report/analysis.h"
#include "report/views/top/sort_keys.h"

struct row {
    uint32_t event;
    uint32_t last_bucket;
    struct weight weight; /* With --children, of all the samples that pass through it. */
    struct weight self;
    size_t value_count;
    const struct sort_value *values;
};

struct rows {
    VEC(struct row) all; /* By event, then heaviest first. */
    struct arena values;
};

void rows_init(struct rows *rows, struct analysis *analysis, const struct sort_order *order);
void rows_deinit(struct rows *rows);
