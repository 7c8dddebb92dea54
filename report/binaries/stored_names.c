#include "report/binaries/stored_names.h"

#include "common/containers/sorted.h"
#include "common/machine/table.h"

struct claim {
    uint64_t address;
    const char *name;
    bool is_disputed, is_confirmed;
};

static int compare_claims(const void *a, const void *b)
{
    return ORDER(((const struct claim *)a)->address, ((const struct claim *)b)->address);
}

/* Only .symtab spells out a symbol's version. */
static bool is_same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "@");
    return length == strcspn(b, "@") && memcmp(a, b, length) == 0;
}

/* A function disputes the claims inside it, but those that an alias or a label confirms stand. A
 * stripped file has no labels, so there only a function's start counts. */
const char *stored_name_contradicted(const struct recorded_binary *recorded, const struct elf *elf)
{
    VEC(struct claim) claims = {0};
    vec_for_each (const struct extension_symbol, symbol, &recorded->symbols)
        if (symbol->name[0])
            vec_push(&claims, (struct claim){.address = symbol->address, .name = symbol->name});
    vec_sort(&claims, compare_claims);

    struct elf_symbols symbols = elf_symbols(elf, SECTION_SYMTAB);
    bool is_complete = symbols.count;
    if (!is_complete)
        symbols = elf_symbols(elf, SECTION_DYNSYM);

    uint64_t thumb_bit = machine_of_elf(elf->machine)->thumb_bit;
    for (size_t i = 1; i < symbols.count && claims.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, &symbols, i);
        uint64_t start = symbol.value & ~thumb_bit;
        if (!symbol.section || (symbol.type != SYMBOL_FUNCTION && symbol.type != SYMBOL_IFUNC))
            continue;
        size_t next = sorted_count_up_to(&claims, address, start);
        if (is_complete && next < claims.count && claims.items[next].address - start < symbol.size)
            claims.items[next].is_disputed = true;
        if (next && claims.items[next - 1].address == start) {
            claims.items[next - 1].is_disputed = true;
            claims.items[next - 1].is_confirmed |=
                is_same_name(claims.items[next - 1].name, symbol.name);
        }
    }

    /* A symbol may have been stored more than once, and the last of those has the verdict. */
    const char *name = NULL;
    for (size_t i = 0; i < claims.count && !name; i++) {
        size_t last = sorted_count_up_to(&claims, address, claims.items[i].address) - 1;
        if (claims.items[i].is_disputed && !claims.items[last].is_confirmed)
            name = claims.items[i].name;
    }
    vec_deinit(&claims);
    return name;
}
