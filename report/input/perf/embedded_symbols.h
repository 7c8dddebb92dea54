/* The symbol tables that hiperf and simpleperf store. They hold a file's own addresses, which
 * become the file offsets or run-time addresses of recorded_binary, some only once the file is
 * mapped. Zeroed storage has none. */
#pragma once

#include "common/perf/task_records.h"
#include "report/input/recording_info.h"

enum table_base {
    BASE_NONE,      /* The addresses are those at run time. */
    BASE_IN_FILE,   /* `address` lies at `offset` in the file. */
    BASE_IN_IMAGE,  /* They count from the mapping of the file's start, which holds no code. */
    BASE_IN_MAPPING /* `address` lies at `offset` from the start of the file's mapping. */
};

struct embedded_table {
    struct recorded_binary *binary;
    enum table_base base;
    uint64_t address, offset;
    bool is_bytecode; /* Its frames are where an interpreter stood, not return addresses. */

    bool mapped;
    uint64_t moved_by;
    uint64_t image_start; /* In the process whose maps came last. */
};

struct embedded_symbols {
    struct blob_set paths;
    VEC(struct embedded_table) tables; /* By their numbers in `paths`. */
};

/* Returns the number of the table for `table.binary`, which keeps the base that it got first. */
uint32_t embedded_symbols_add_table(struct embedded_symbols *symbols, struct embedded_table table);
void embedded_symbols_add(struct embedded_symbols *symbols, uint32_t number,
                          struct recording_info *info, struct extension_symbol symbol);
/* Call it for each mapping. `as_is` means that the file's addresses are the run-time ones, as for a
 * JIT's symbol file. Returns whether the file has symbols. */
bool embedded_symbols_place(struct embedded_symbols *symbols, struct map_record *map, bool as_is);
void embedded_symbols_deinit(struct embedded_symbols *symbols);
