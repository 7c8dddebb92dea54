/* perf-PID.map, in which a JIT compiler lists the code that it made: `START SIZE NAME`, in hex. */
#pragma once

#include "report/symbols/tables/symbol_table.h"

/* Fills and finishes `table`. Where an address was used again, the later line counts. */
void jit_map_parse(struct span text, struct symbol_table *table);
