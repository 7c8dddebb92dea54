/* What a perf.data holds, as named fields, for `info` and `dump`. */
#pragma once

#include "report/input/perf/samples.h"
#include "report/input/perf/walk.h"

enum { RECORD_KINDS_MAX = 64 };

/* Zeroed storage has counted none. */
struct record_counts {
    uint64_t known[RECORD_KINDS_MAX], unknown;
};

/* For all but samples, which recording_info counts. */
void record_counts_add(struct record_counts *counts, uint32_t type);
void describe_counts(const struct record_counts *counts, uint64_t samples,
                     const struct field_writer *out);

void describe_record(const struct perf_file *file, struct samples *samples,
                     const struct record *record, const struct field_writer *out);
/* These two add fields to the struct that is open. */
void describe_sample(const struct recorded_event *event, const struct sample *sample,
                     const struct field_writer *out);
void describe_attr(const struct attr *attr, const struct field_writer *out);

/* Whether describe_feature() shows more than its size. */
bool describe_needs_feature(size_t number);
void describe_feature(const struct perf_file *file, uint64_t number, struct span bytes,
                      uint64_t size, const struct field_writer *out);
/* How it is stored, its attrs and its features. */
void describe_file(const struct perf_file *file, const struct field_writer *out);
