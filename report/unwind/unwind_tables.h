/* All the unwind tables of one binary. Each is opened when an address first needs it. */
#pragma once

#include "common/buffer.h"
#include "common/unwind/exidx_entry.h"
#include "common/unwind/rule.h"
#include "report/binaries/locator.h"
#include "report/unwind/cfi_table.h"

struct unwind_tables {
    struct binary_files files;
    struct cfi_table eh_frame, debug_frame;
    struct exidx_table exidx;
    bool debug_frame_read;
    struct buffer debug_frame_storage;
};

/* The files outlive the tables. */
void unwind_tables_init(struct unwind_tables *tables, struct binary_files files);
void unwind_tables_deinit(struct unwind_tables *tables);

/* From the most precise table that covers the instruction at an ELF address, or RULE_NONE. */
struct rule unwind_tables_rule(struct unwind_tables *tables, const struct machine *machine,
                               uint64_t address);
NEVER_NULL struct cfi_table *unwind_tables_debug_frame(struct unwind_tables *tables);
