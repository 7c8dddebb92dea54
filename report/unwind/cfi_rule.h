/* Runs the call frame instructions of an entry (DWARF 5, 6.4.2) up to one address. */
#pragma once

#include "common/unwind/rule.h"
#include "report/unwind/cfi_table.h"

/* RULE_NONE if the table does not cover the address, or is damaged there. */
struct rule cfi_rule_at(struct cfi_table *table, const struct machine *machine, uint64_t address);
