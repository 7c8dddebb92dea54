/* The names of JIT code, from perf-PID.map. Each function fills and finishes an empty table. Look
 * addresses up with symbol_table_find_newest(). */
#pragma once

#include "report/input/recording_info.h"
#include "report/symbols/tables/symbol_table.h"

void jit_map_parse(struct span text, struct symbol_table *table);
/* From the lines that record stored. */
void jit_map_restore(const struct recorded_binary *stored, struct symbol_table *table);
