#include "report/unwind/unwind_tables.h"

#include "report/binaries/debug_section.h"
#include "report/unwind/cfi_rule.h"
#include "report/unwind/exidx_rule.h"

void unwind_tables_init(struct unwind_tables *tables, struct binary_files files)
{
    *tables = (struct unwind_tables){.files = files};
    if (files.code) {
        cfi_table_init_eh_frame(&tables->eh_frame, &files.code->elf);
        tables->exidx = exidx_table_of(&files.code->elf);
    }
}

void unwind_tables_deinit(struct unwind_tables *tables)
{
    cfi_table_deinit(&tables->eh_frame);
    cfi_table_deinit(&tables->debug_frame);
    buffer_deinit(&tables->debug_frame_storage);
}

static bool read_debug_frame(struct unwind_tables *tables, const struct located_file *file)
{
    if (!file)
        return false;
    tables->debug_frame_storage.size = 0;
    struct span bytes = debug_section_read(file, "frame", &tables->debug_frame_storage);
    cfi_table_init_debug_frame(&tables->debug_frame, &file->elf, bytes);
    return bytes.size > 0;
}

struct cfi_table *unwind_tables_debug_frame(struct unwind_tables *tables)
{
    struct binary_files files = tables->files;

    if (!tables->debug_frame_read && !read_debug_frame(tables, files.debug) &&
        files.code != files.debug)
        read_debug_frame(tables, files.code);
    tables->debug_frame_read = true;
    return &tables->debug_frame;
}

struct rule unwind_tables_rule(struct unwind_tables *tables, const struct machine *machine,
                               uint64_t address)
{
    struct rule rule = cfi_rule_at(&tables->eh_frame, machine, address);

    if (rule.kind == RULE_NONE)
        rule = cfi_rule_at(unwind_tables_debug_frame(tables), machine, address);
    if (rule.kind == RULE_NONE)
        rule = exidx_rule_at(&tables->exidx, address);
    return rule;
}
