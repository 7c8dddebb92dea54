/* Text from tools: objdump's symbols and listings, addr2line's answers and the maps of JITs. */
#include "report/disassembly/branches.h"
#include "report/disassembly/objdump_listing.h"
#include "report/symbols/tables/jit_map.h"
#include "report/symbols/tables/objdump_symbols.h"
#include "report/symbols/tools/addr2line.h"
#include "tests/fuzz/fuzz.h"

static void check_and_release(struct symbol_table *table)
{
    vec_for_each (const struct symbol, symbol, &table->symbols) {
        const struct symbol *found = symbol_table_find(table, symbol->address + 1);
        require(!found || found->address <= symbol->address + 1);
        touch_text(symbol_name(table, symbol));
    }
    symbol_table_deinit(table);
}

static void read_symbols(struct span text, uint16_t machine)
{
    struct symbol_table from_objdump = {0}, from_jit = {0};

    objdump_parse_symbols(text, &(struct elf){.machine = machine}, &from_objdump);
    check_and_release(&from_objdump);
    jit_map_parse(text, &from_jit);
    check_and_release(&from_jit);
}

static void read_listing(struct span text, uint16_t machine)
{
    struct objdump_label label;

    for (struct objdump_row row = {0}; objdump_take_instruction(&text, &row);) {
        touch_span(row.section);
        touch_span(row.text);
        branch_of(machine, row.text);
        if (objdump_find_label(row.text, &label))
            require(label.start <= label.end && label.end <= row.text.size);
    }
}

static void read_source_lines(struct span text)
{
    source_positions positions = {0};

    for (uint64_t address; addr2line_take_answer(&text, &address, &positions);) {
        vec_for_each (const struct source_position, position, &positions) {
            touch_span(position->function);
            touch_span(position->file);
        }
    }
    vec_deinit(&positions);
}

static void fuzz(struct span input)
{
    static const uint16_t machines[] = {ELF_ARM, ELF_AARCH64, ELF_X86_64};
    uint16_t machine = machines[input.size % COUNT_OF(machines)];

    read_symbols(input, machine);
    read_listing(input, machine);
    read_source_lines(input);
}
