#include "report/unwind/function_bounds.h"

#include "common/containers/sorted.h"
#include "common/machine/code.h"
#include "common/machine/table.h"
#include "common/memory.h"

struct function_bounds {
    struct unwind_tables tables;
    bool swept;
    function_extents extents;
};

struct function_bounds *function_bounds_create(struct binary_files files)
{
    struct function_bounds *bounds = xcalloc(1, sizeof *bounds);

    unwind_tables_init(&bounds->tables, files);
    return bounds;
}

void function_bounds_destroy(struct function_bounds *bounds)
{
    if (!bounds)
        return;
    unwind_tables_deinit(&bounds->tables);
    vec_deinit(&bounds->extents);
    free(bounds);
}

static bool find_in_tables(struct unwind_tables *tables, uint64_t address,
                           struct function_extent *extent)
{
    struct cfi_entry entry;
    struct code code;

    if (!cfi_table_find(&tables->eh_frame, address, &entry) &&
        !cfi_table_find(unwind_tables_debug_frame(tables), address, &entry))
        return false;
    *extent = (struct function_extent){.start = entry.start, .end = entry.end};
    const struct elf *elf = tables->files.code ? &tables->files.code->elf : NULL;
    if (elf && code_init(&code, machine_of_elf(elf->machine), elf, entry.start))
        extent->thumb = code_instruction_set(&code, code_position(&code, entry.start)) &
                        code.machine->thumb_bit;
    return true;
}

bool function_bounds_find(struct function_bounds *bounds, uint64_t address,
                          struct function_extent *extent)
{
    if (find_in_tables(&bounds->tables, address, extent))
        return true;
    if (!bounds->swept)
        function_sweep(&bounds->tables, &bounds->extents);
    bounds->swept = true;

    size_t count = sorted_count_up_to(&bounds->extents, start, address);
    if (!count || address >= bounds->extents.items[count - 1].end)
        return false;
    *extent = bounds->extents.items[count - 1];
    return true;
}
