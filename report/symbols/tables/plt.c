#include "report/symbols/tables/plt.h"

#include "common/containers/key_set.h"
#include "common/machine/code.h"
#include "common/machine/table.h"
#include "common/text.h"

struct stub {
    uint64_t address, limit;
};

typedef KEY_MAP(struct stub) stub_map; /* By the slots that they jump through. */

static bool is_plt(const struct elf_section *section)
{
    return section->flags & SECTION_EXECUTE &&
           (text_starts_with(text_of(section->name), ".plt") || !strcmp(section->name, ".iplt"));
}

static void find_stubs(const struct elf_section *section, const struct machine *machine,
                       uint64_t got, stub_map *stubs)
{
    for (size_t at = 0; at < section->bytes.size;) {
        struct span rest = span_from(section->bytes, at);
        struct code code = {machine,
                            {rest.data, MIN(rest.size, machine->stub_size_max)},
                            section->address + at,
                            .swap = machine_is_big_endian()};
        uint64_t slot;
        size_t size = machine->decode_stub(&code, got, &slot);
        if (!size || size > code.bytes.size)
            size = 1;
        else
            key_map_add(stubs, slot, 0, (struct stub){code.address, code.bytes.size});
        at += ALIGN_UP(size, machine->stub_alignment);
    }
}

/* An ifunc's relocation has no symbol, but the address of its resolver, which has the name. */
static const char *name_of_resolver(const struct elf *elf, const struct symbol_table *functions,
                                    uint64_t address)
{
    address = machine_code_address(machine_of_elf(elf->machine), address);
    const struct symbol *symbol = symbol_table_find(functions, address);
    return symbol && symbol->address == address ? symbol_name(functions, symbol) : "";
}

static void name_stubs(struct plt *plt, const struct elf_section *relocations,
                       const stub_map *stubs, const struct symbol_table *functions)
{
    const struct elf *elf = plt->elf;
    struct elf_symbols imports = elf_symbols(elf, SECTION_DYNSYM);
    size_t word = elf->is_64 ? 8 : 4;
    struct buffer name = {0};

    for (struct cursor c = cursor_over(relocations->bytes, elf->swap); cursor_left(&c);) {
        uint64_t slot = cursor_uint(&c, word);
        size_t symbol = (size_t)(cursor_uint(&c, word) >> (elf->is_64 ? 32 : 8));
        uint64_t addend = relocations->type == SECTION_RELA ? cursor_uint(&c, word) : 0;
        const struct stub *stub = key_map_find(stubs, slot, 0);
        if (!stub)
            continue;

        if (relocations->type == SECTION_REL) {
            struct cursor contents = cursor_over(elf_bytes_at(elf, slot), elf->swap);
            addend = cursor_uint(&contents, word);
        }
        const char *target = symbol ? elf_symbol_at(elf, &imports, symbol).name
                                    : name_of_resolver(elf, functions, addend);
        if (!target[0])
            continue;
        name.size = 0;
        buffer_format(&name, "%s@plt", target);
        symbol_table_add(&plt->stubs, stub->address, stub->limit, buffer_span(&name),
                         TRAIT_UNSIZED);
    }
    buffer_deinit(&name);
}

static void decode(struct plt *plt, const struct machine *machine,
                   const struct symbol_table *functions)
{
    const struct elf *elf = plt->elf;
    struct elf_section got = {0};
    if (!elf_find_section(elf, ".got.plt", &got))
        elf_find_section(elf, ".got", &got);

    stub_map stubs = {0};
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (is_plt(&section))
            find_stubs(&section, machine, got.address, &stubs);
    }
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if ((section.type == SECTION_REL || section.type == SECTION_RELA) &&
            section.flags & SECTION_ALLOC)
            name_stubs(plt, &section, &stubs, functions);
    }
    symbol_table_finish(&plt->stubs, KEEP_BEST_ALIAS);
    key_map_deinit(&stubs);
}

void plt_init(struct plt *plt, const struct elf *elf)
{
    *plt = (struct plt){.elf = elf, .start = UINT64_MAX};
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (is_plt(&section)) {
            plt->start = MIN(plt->start, section.address);
            plt->end = MAX(plt->end, section.address + section.size);
        }
    }
}

void plt_deinit(struct plt *plt)
{
    symbol_table_deinit(&plt->stubs);
}

const struct symbol *plt_find(struct plt *plt, const struct symbol_table *functions,
                              uint64_t address)
{
    if (address < plt->start || address >= plt->end)
        return NULL;

    const struct machine *machine = machine_of_elf(plt->elf->machine);
    if (!plt->decoded && machine->decode_stub)
        decode(plt, machine, functions);
    plt->decoded = true;
    return symbol_table_find(&plt->stubs, address);
}
