/* What every format is turned into, and what its reader may need to be told. */
#pragma once

#include "common/perf/task_records.h"

enum entry_kind { ENTRY_SAMPLE, ENTRY_MAP, ENTRY_COMM, ENTRY_FORK, ENTRY_EXIT };

/* It lasts, with all that it points to, until the next entry is read. */
struct entry {
    enum entry_kind kind;

    /* For a sample, whatever dialect it came in: `period` is its weight, and `chain`, `branches`
     * and the registers are in this machine's byte order. */
    uint32_t event; /* In recording_info.events. */
    enum cpu_mode mode;
    struct sample sample;
    const char *remarks; /* NULL, or what hardware tracing adds: "L1D-miss TLB-miss". */

    union {
        struct map_record map; /* Of code only. A kernel's bounds may be nonsense. */
        struct comm_record comm;
        struct fork_record fork; /* Also for an exit. */
    };
};

struct input_settings {
    const char *sysroot;    /* Where the .abc files of an Ark trace are. May be NULL. */
    const char *ark_layout; /* Such as "64B". NULL to tell by fit. */
};
