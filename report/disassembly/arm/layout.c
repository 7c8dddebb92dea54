#include "report/disassembly/arm/layout.h"

#include "common/containers/sorted.h"
#include "common/machine/table.h"
#include "report/disassembly/arm/pools.h"
#include "report/disassembly/arm/word_pools.h"
#include "report/unwind/function_bounds.h"

static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    /* Empty data may share its address with the code behind it, so code comes last. */
    return a->address != b->address ? ORDER(a->address, b->address)
                                    : ORDER(a->content != CONTENT_DATA, b->content != CONTENT_DATA);
}

static void read_symbols(struct arm_layout *layout, const struct elf *elf, uint32_t type)
{
    struct elf_symbols symbols = elf_symbols(elf, type);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, &symbols, i);
        const char *name = symbol.name;
        bool is_mapping =
            name[0] == '$' && name[1] && strchr("atxd", name[1]) && (!name[2] || name[2] == '.');
        bool is_function = symbol.type == SYMBOL_FUNCTION || symbol.type == SYMBOL_IFUNC;
        if (!is_mapping && !is_function)
            continue;

        struct elf_section section = elf_section_at(elf, symbol.section);
        if (!(section.flags & SECTION_EXECUTE) ||
            (elf->type == ELF_RELOCATABLE && strcmp(section.name, ".text") != 0))
            continue;
        if (is_mapping)
            vec_push(&layout->mapping_symbols,
                     (struct region){symbol.value, (enum content)name[1]});
        else
            vec_push(&layout->function_starts,
                     (struct region){symbol.value & ~UINT64_C(1),
                                     symbol.value & 1 ? CONTENT_THUMB : CONTENT_ARM});
    }
}

void arm_layout_init(struct arm_layout *layout, struct binary_files files)
{
    *layout = (struct arm_layout){.files = files};
    read_symbols(layout, &files.debug->elf, SECTION_SYMTAB);
    read_symbols(layout, &files.code->elf, SECTION_DYNSYM);
    vec_sort(&layout->mapping_symbols, compare_regions);
    vec_sort(&layout->function_starts, compare_regions);
}

void arm_layout_deinit(struct arm_layout *layout)
{
    vec_deinit(&layout->mapping_symbols);
    vec_deinit(&layout->function_starts);
    function_bounds_destroy(layout->bounds);
}

/* The last one that starts at the address or before it, or NULL. */
static const struct region *region_at(const region_list *regions, uint64_t address)
{
    size_t count = sorted_count_up_to(regions, address, address);
    return count ? &regions->items[count - 1] : NULL;
}

/* Nearly all ARM instructions are unconditional, so their top four bits are 1110. */
static bool looks_like_thumb(const struct code_piece *piece)
{
    enum { WORDS_LOOKED_AT = 16 };
    size_t words = MIN(piece->bytes.size / 4, WORDS_LOOKED_AT), unconditional = 0;
    for (size_t i = 0; i < words; i++)
        unconditional += piece->bytes.data[4 * i + 3] >> 4 == 14;
    return piece->address % 4 || 2 * unconditional <= words;
}

static bool starts_in_thumb(struct arm_layout *layout, const struct code_piece *piece)
{
    const struct region *symbol = region_at(&layout->function_starts, piece->address);
    if (symbol && symbol->address == piece->address)
        return symbol->content == CONTENT_THUMB;
    symbol = region_at(&layout->mapping_symbols, piece->address);
    if (symbol && symbol->content != CONTENT_DATA)
        return symbol->content == CONTENT_THUMB;

    /* A PLT entry for Thumb callers opens with `bx pc`, and is ARM from there on. */
    if (piece->bytes.size >= 2 && memcmp(piece->bytes.data, "\x78\x47", 2) == 0)
        return true;
    if (!layout->bounds)
        layout->bounds = function_bounds_create(layout->files);
    struct function_extent extent;
    if (function_bounds_find(layout->bounds, piece->address, &extent) &&
        extent.start == piece->address)
        return extent.thumb;
    return looks_like_thumb(piece);
}

/* Replaces the regions that were worked out from the code, which starts as `first`. */
static void prefer_mapping_symbols(const struct arm_layout *layout, struct code_piece *piece,
                                   enum content first)
{
    /* A mapping symbol that disagrees belongs to an earlier object: this one was stripped. */
    const struct region *symbol = region_at(&layout->mapping_symbols, piece->address);
    if (!symbol || symbol->content != first)
        return;

    piece->regions.count = 0;
    vec_push(&piece->regions, (struct region){piece->address, symbol->content});
    while (symbol++ < vec_last(&layout->mapping_symbols) &&
           symbol->address - piece->address < piece->bytes.size) {
        if (symbol->address == vec_last(&piece->regions)->address)
            piece->regions.count--;
        if (!piece->regions.count || symbol->content != vec_last(&piece->regions)->content)
            vec_push(&piece->regions, *symbol);
    }
}

void arm_layout_describe(struct arm_layout *layout, struct code_piece *piece,
                         const uint64_t *sampled, size_t sampled_count, table_jump_list *jumps)
{
    const struct elf *elf = &layout->files.code->elf;
    const struct machine *machine = machine_of_elf(elf->machine);
    if (!machine->thumb_bit) {
        word_pools_find(machine, piece, sampled, sampled_count);
        prefer_mapping_symbols(layout, piece, (enum content)machine->mapping_symbol);
        return;
    }
    struct pool_hints hints = {starts_in_thumb(layout, piece), elf->swap, sampled, sampled_count};
    arm_find_pools(piece, &hints, jumps);
    prefer_mapping_symbols(layout, piece, hints.thumb ? CONTENT_THUMB : CONTENT_ARM);
}
