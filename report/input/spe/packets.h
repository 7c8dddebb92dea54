/* The packets that an SPE unit writes, as the Arm Architecture Reference Manual gives them under
 * "Statistical Profiling Extension Sample Record Specification". */
#pragma once

#include "common/cursor.h"

/* Bits of the Events packet. */
enum {
    SPE_L1D_ACCESS = 1 << 2,
    SPE_L1D_MISS = 1 << 3,
    SPE_TLB_ACCESS = 1 << 4,
    SPE_TLB_MISS = 1 << 5,
    SPE_NOT_TAKEN = 1 << 6,
    SPE_BRANCH_MISS = 1 << 7,
    SPE_LLC_ACCESS = 1 << 8,
    SPE_LLC_MISS = 1 << 9,
    SPE_REMOTE_ACCESS = 1 << 10,
    SPE_MISALIGNED = 1 << 11,
    SPE_L2D_MISS = 1 << 20,
    SPE_EVENT_BITS = (1 << 24) - 1,

    /* Ours, from the Operation Type packet. */
    SPE_LOAD = 1 << 24,
    SPE_STORE = 1 << 25,
    SPE_BRANCH = 1 << 26,
};

/* One sampled operation. What its record leaves out is zero, or -1 for `context`. */
struct spe_operation {
    uint64_t pc, data_address, physical_address;
    uint64_t timestamp; /* In ticks of the generic timer. */
    int32_t context;    /* Linux puts the thread's id there. */
    uint32_t traits;    /* SPE_ bits. */
    uint16_t latency;   /* Cycles from dispatch to completion. */
    bool has_pc, in_kernel;
};

enum spe_outcome { SPE_RECORD, SPE_BAD_PACKET, SPE_TRACE_END };

struct cursor spe_trace_cursor(struct span trace);
/* Reads up to the end of a record. After a bad packet, which takes one byte, reading may go on. */
enum spe_outcome spe_read_record(struct cursor *trace, struct spe_operation *operation);
