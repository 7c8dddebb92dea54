/* Where functions start and end in code without symbols: from unwind tables, or from the code. */
#pragma once

#include "report/unwind/function_sweep.h"

/* The files outlive the result. */
NEVER_NULL struct function_bounds *function_bounds_create(struct binary_files files);
void function_bounds_destroy(struct function_bounds *bounds);

/* False if it cannot tell. */
bool function_bounds_find(struct function_bounds *bounds, uint64_t address,
                          struct function_extent *extent);
