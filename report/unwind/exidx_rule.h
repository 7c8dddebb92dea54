/* Runs the unwinding instructions of an .ARM.exidx entry (ARM IHI 0038, 10.3). They describe the
 * body of a function, not its prologue or epilogue. */
#pragma once

#include "common/unwind/exidx_entry.h"
#include "common/unwind/rule.h"

/* RULE_NONE if the table does not cover the address, or is damaged there. */
struct rule exidx_rule_at(const struct exidx_table *table, uint64_t address);
