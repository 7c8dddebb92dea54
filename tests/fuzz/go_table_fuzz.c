/* Go's table of functions, in an ELF file. */
#include "common/go_table.h"
#include "tests/fuzz/fuzz.h"

enum { FUNCTIONS_MAX = 64 };

static void fuzz(struct span input)
{
    struct elf elf;
    struct go_table table;
    if (!elf_init(&elf, input))
        return;

    require((go_table_init(&table, &elf) == GO_TABLE_READ) == (table.count > 0));
    for (size_t i = 0; i < MIN(table.count, FUNCTIONS_MAX); i++) {
        struct go_function function;
        const char *file;
        if (!go_table_function_at(&table, i, &function))
            continue;
        touch_text(function.name);
        uint64_t address = function.start + (function.end - function.start) / 2;
        if (!go_table_find(&table, address, &function))
            continue;
        require(function.start <= address && address < function.end);
        go_table_frame_size(&table, &function, address);
        go_table_line(&table, &function, address, &file);
        touch_text(file);
    }
}
