/* What Android's simpleperf adds to perf.data: its own records, symbols and event names. */
#pragma once

#include "report/input/perf/file.h"

enum {
    SIMPLEPERF_FEATURE_FILES = 128,
    SIMPLEPERF_FEATURE_META,
    SIMPLEPERF_FEATURE_DEBUG_UNWIND,
    SIMPLEPERF_FEATURE_DEBUG_FILES,
    SIMPLEPERF_FEATURE_FILES2,
    SIMPLEPERF_FEATURE_ETM_BRANCHES,
    SIMPLEPERF_FEATURE_INIT_MAPS,
};

void simpleperf_apply_meta(struct perf_file *file, struct cursor *c);
void simpleperf_apply_record(struct perf_file *file, uint32_t type, struct cursor *c);

/* Whether an MMAP2 stands for the symbol file of a JIT. */
bool simpleperf_is_jit_map(const struct record *record);
