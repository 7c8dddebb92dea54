/* ELF files: their headers, symbols, notes, debug links, compressed sections and PLT. */
#include "common/identity.h"
#include "report/binaries/debug_section.h"
#include "report/binaries/elf_traits.h"
#include "report/symbols/tables/hidden_symbols.h"
#include "report/symbols/tables/plt.h"
#include "tests/fuzz/fuzz.h"

/* Each look-up searches a whole table, so one for every entry would take quadratic time. */
enum { LOOK_UPS_MAX = 16 };

static void read_headers(const struct elf *elf)
{
    for (size_t i = 0; i < MIN(elf->segment_count, LOOK_UPS_MAX); i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        uint64_t address;
        touch_span(elf_bytes_at(elf, segment.address + i));
        elf_address_of_offset(elf, segment.offset + i, &address);
        elf_address_of_original_offset(elf, segment.offset + i, &address);
    }
    for (size_t i = 0; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        touch_text(section.name);
        touch_span(section.bytes);
    }
}

static void read_symbols(const struct elf *elf, uint32_t type)
{
    struct elf_symbols symbols = elf_symbols(elf, type);

    for (size_t i = 0; i < symbols.count; i++)
        touch_text(elf_symbol_at(elf, &symbols, i).name);
}

static void read_plt(const struct elf *elf)
{
    struct symbol_table functions = {0};
    struct plt plt;

    plt_init(&plt, elf);
    plt_find(&plt, &functions, plt.start);
    vec_for_each (const struct symbol, stub, &plt.stubs.symbols)
        touch_text(symbol_name(&plt.stubs, stub));
    plt_deinit(&plt);
}

static void read_hidden_symbols(const struct elf *elf)
{
    struct symbol_table table = {0};

    hidden_symbols_add_exports(elf, &table);
    hidden_symbols_add_remains(elf, "input", &table);
    symbol_table_finish(&table, KEEP_BEST_ALIAS);
    symbol_table_deinit(&table);
}

static void fuzz(struct span input)
{
    struct located_file file = {.path = "input"};
    const struct elf *elf = &file.elf;
    struct buffer storage = {0};
    if (!elf_init(&file.elf, input))
        return;

    read_headers(elf);
    read_symbols(elf, SECTION_SYMTAB);
    read_symbols(elf, SECTION_DYNSYM);
    read_plt(elf);
    read_hidden_symbols(elf);
    struct build_id id = identity_of(elf);
    require(elf_build_id(elf).size || identity_fits(&id, elf));
    elf_has_instructions(elf);
    elf_has_all_symbols(elf);
    elf_has_debug_section(elf, "line");
    if (elf_debug_link(elf).name)
        touch_text(elf_debug_link(elf).name);
    touch_span(debug_section_read(&file, "frame", &storage));
    buffer_deinit(&storage);
}
