/* What Android's simpleperf adds to perf.data: its own records, symbols and event names. */
#pragma once

#include "common/containers/key_set.h"
#include "report/input/perf/record.h"

struct perf_file;

enum {
    SIMPLEPERF_FEATURE_FILES = 128,
    SIMPLEPERF_FEATURE_META,
    SIMPLEPERF_FEATURE_DEBUG_UNWIND,
    SIMPLEPERF_FEATURE_DEBUG_FILES,
    SIMPLEPERF_FEATURE_FILES2,
    SIMPLEPERF_FEATURE_ETM_BRANCHES,
    SIMPLEPERF_FEATURE_INIT_MAPS,
};

/* Zeroed storage is a file that has said nothing yet. */
struct simpleperf {
    bool off_cpu;
    struct buffer joined; /* The pieces of a split record. */

    struct key_set binary_ids;
    VEC(uint32_t) tables; /* In embedded_symbols, by their numbers in `binary_ids`. */
};

/* Feature sections and records. Each returns false, with no message, if its input is malformed. */
bool simpleperf_apply_files(struct perf_file *file, struct cursor *c);
bool simpleperf_apply_protobuf_files(struct perf_file *file, struct cursor *c);
bool simpleperf_apply_meta(struct perf_file *file, struct cursor *c);
bool simpleperf_apply_record(struct perf_file *file, const struct record *record);

/* Whether an MMAP2 stands for the symbol file of a JIT. */
bool simpleperf_is_jit_map(const struct record *record);
void simpleperf_deinit(struct simpleperf *simpleperf);
