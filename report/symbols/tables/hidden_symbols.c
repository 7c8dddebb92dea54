#include "report/symbols/tables/hidden_symbols.h"

#include "common/diag.h"
#include "common/go_table.h"
#include "common/machine/table.h"
#include "common/text.h"
#include "report/binaries/unpack.h"

/* Names may overlap, but not so much that a small file could fill memory with them. */
static size_t limit_of_names(const struct symbol_table *table, const struct elf *source)
{
    return table->names.size + 4 * source->image.size;
}

/* `code` is the file that has the segments. */
static void add_functions(const struct elf *elf, uint32_t type, const struct elf *code,
                          struct symbol_table *table)
{
    const struct machine *machine = machine_of_elf(code->machine);
    struct elf_symbols symbols = elf_symbols(elf, type);
    size_t limit = limit_of_names(table, elf);

    for (size_t i = 1; i < symbols.count && table->names.size < limit; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, &symbols, i);
        if (!symbol.section || (symbol.type != SYMBOL_FUNCTION && symbol.type != SYMBOL_IFUNC))
            continue;
        uint64_t address = machine_code_address(machine, symbol.value);
        struct span name = text_of(symbol.name);
        unsigned traits = (symbol.binding == SYMBOL_GLOBAL ? TRAIT_GLOBAL : 0U) |
                          (symbol.binding == SYMBOL_WEAK ? TRAIT_WEAK : 0U) |
                          (symbol.size ? 0U : TRAIT_UNSIZED);
        symbol_table_add(table, address,
                         symbol.size ? symbol.size : elf_bytes_at(code, address).size,
                         text_take_until(&name, '@'), traits);
    }
}

void hidden_symbols_add_exports(const struct elf *elf, struct symbol_table *table)
{
    add_functions(elf, SECTION_DYNSYM, elf, table);
}

/* The section is an ELF file, packed with xz, that has the symbols which are not exported. */
static void add_mini_debug_info(const struct elf *elf, const char *name, struct symbol_table *table)
{
    struct elf_section section;
    struct buffer bytes = {0};
    struct elf inner;
    if (!elf_find_section(elf, ".gnu_debugdata", &section) || section.type == SECTION_NOBITS)
        return;

    const char *problem = unpack(section.bytes, &bytes);
    if (!problem && elf_init(&inner, buffer_span(&bytes)))
        add_functions(&inner, SECTION_SYMTAB, elf, table);
    else
        note("the names in .gnu_debugdata of %s are left out, as it %s", name,
             problem ? problem : "holds no ELF file");
    buffer_deinit(&bytes);
}

static void add_go_functions(const struct elf *elf, const char *name, struct symbol_table *table)
{
    struct go_table go;
    struct go_function function;
    bool damaged = go_table_init(&go, elf) == GO_TABLE_DAMAGED;
    size_t limit = limit_of_names(table, elf);

    for (size_t i = 0; i < go.count; i++) {
        if (table->names.size < limit && go_table_function_at(&go, i, &function))
            symbol_table_add(table, function.start, function.end - function.start,
                             text_of(function.name), TRAIT_GLOBAL);
        else
            damaged = true;
    }
    if (damaged)
        note("names in .gopclntab of %s are left out, as it is damaged or from a newer Go", name);
}

void hidden_symbols_add_remains(const struct elf *elf, const char *name, struct symbol_table *table)
{
    add_mini_debug_info(elf, name, table);
    add_go_functions(elf, name, table);
}
