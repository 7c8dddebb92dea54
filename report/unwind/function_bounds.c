#include "report/unwind/function_bounds.h"

#include "common/memory.h"
#include "report/unwind/unwind_tables.h"

struct function_bounds {
    struct unwind_tables tables;
};

struct function_bounds *function_bounds_create(struct binary_files files)
{
    struct function_bounds *bounds = xcalloc(1, sizeof *bounds);
    unwind_tables_init(&bounds->tables, files);
    return bounds;
}

void function_bounds_destroy(struct function_bounds *bounds)
{
    if (bounds)
        unwind_tables_deinit(&bounds->tables);
    free(bounds);
}

bool function_bounds_find(struct function_bounds *bounds, uint64_t address,
                          struct function_extent *extent)
{
    struct cfi_entry entry;

    if (!cfi_table_find(&bounds->tables.eh_frame, address, &entry) &&
        !cfi_table_find(unwind_tables_debug_frame(&bounds->tables), address, &entry))
        return false;
    *extent = (struct function_extent){.start = entry.start, .end = entry.end};
    return true;
}
