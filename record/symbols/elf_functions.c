#include "record/symbols/elf_functions.h"

#include <stdlib.h>

#include "common/go_table.h"
#include "common/machine/table.h"
#include "common/memory.h"

enum { SYMBOLS_PER_SLICE = 4 };

/* The code is cut into equal slices, each with a chain of the functions that start in it. A chain
 * is of indexes in the symbol table, and ends with 0, the null symbol. */
struct elf_functions {
    const struct elf *elf;
    struct elf_symbols symbols;
    bool is_complete; /* They are not only the exported ones. */
    struct go_table go;

    uint64_t code_start, address_mask;
    unsigned slice_bits;
    size_t slice_count;
    uint32_t *first_in_slice, *next_in_slice;
};

/* The pass needs three fields of each entry, and elf_symbol_at() costs several times as much. A
 * binary that runs here has our byte order. */
static inline bool function_start(const struct elf_functions *functions, size_t index,
                                  uint64_t *start)
{
    bool is_64 = functions->elf->is_64;
    const uint8_t *entry = functions->symbols.table.data + index * (is_64 ? 24 : 16);
    const uint8_t *info = entry + (is_64 ? 4 : 12);
    unsigned type = *info & 15;

    *start = (is_64 ? load_u64(entry + 8) : load_u32(entry + 4)) & functions->address_mask;
    return (type == SYMBOL_FUNCTION || type == SYMBOL_IFUNC) && load_u16(info + 2) != 0;
}

/* What lies outside the code counts to the slice at that end. */
static inline size_t slice_of(const struct elf_functions *functions, uint64_t address)
{
    uint64_t distance = address - MIN(address, functions->code_start);
    return (size_t)MIN(distance >> functions->slice_bits, functions->slice_count - 1);
}

static void cut_slices(struct elf_functions *functions)
{
    uint64_t size = 0;

    functions->code_start = elf_code_segment(functions->elf).address;
    for (size_t i = 0; i < functions->elf->segment_count; i++) {
        struct elf_segment segment = elf_segment_at(functions->elf, i);
        if (segment.type == SEGMENT_LOAD && segment.flags & SEGMENT_EXECUTE)
            size = MAX(size, segment.address + segment.file_size - functions->code_start);
    }
    while (size >> functions->slice_bits > 1 + functions->symbols.count / SYMBOLS_PER_SLICE)
        functions->slice_bits++;
    functions->slice_count = (size_t)(size >> functions->slice_bits) + 1;
}

struct elf_functions *elf_functions_create(const struct elf *elf)
{
    struct elf_functions *functions = xcalloc(1, sizeof *functions);

    functions->elf = elf;
    functions->address_mask = machine_code_address(machine_of_elf(elf->machine), UINT64_MAX);
    functions->symbols = elf_symbols(elf, SECTION_SYMTAB);
    functions->is_complete = functions->symbols.count > 0;
    if (!functions->is_complete) {
        functions->symbols = elf_symbols(elf, SECTION_DYNSYM);
        go_table_init(&functions->go, elf);
    }
    cut_slices(functions);

    size_t count = MIN(functions->symbols.count, UINT32_MAX);
    functions->first_in_slice = xcalloc(functions->slice_count + count, sizeof(uint32_t));
    functions->next_in_slice = functions->first_in_slice + functions->slice_count;
    for (uint32_t index = (uint32_t)count; index-- > 1;) {
        uint64_t start;
        if (function_start(functions, index, &start)) {
            uint32_t *first = &functions->first_in_slice[slice_of(functions, start)];
            functions->next_in_slice[index] = *first;
            *first = index;
        }
    }
    return functions;
}

void elf_functions_destroy(struct elf_functions *functions)
{
    if (functions)
        free(functions->first_in_slice);
    free(functions);
}

static bool is_better(const struct elf_functions *functions, size_t index, size_t rival_index)
{
    struct elf_symbol symbol = elf_symbol_at(functions->elf, &functions->symbols, index);
    struct elf_symbol rival = elf_symbol_at(functions->elf, &functions->symbols, rival_index);

    if (!symbol.size != !rival.size)
        return symbol.size;
    return alias_is_better(symbol.name, symbol.binding != SYMBOL_LOCAL, rival.name,
                           rival.binding != SYMBOL_LOCAL);
}

/* Of an address: the last function that starts at or below it, and the first start above. */
struct neighbours {
    uint32_t below; /* 0 if there is none. */
    uint64_t start, next;
};

static void search_slice(const struct elf_functions *functions, size_t slice, uint64_t address,
                         struct neighbours *found)
{
    for (uint32_t index = functions->first_in_slice[slice]; index;
         index = functions->next_in_slice[index]) {
        uint64_t start;
        function_start(functions, index, &start);
        if (start > address) {
            found->next = MIN(found->next, start);
        } else if (!found->below || start > found->start ||
                   (start == found->start && is_better(functions, index, found->below))) {
            found->below = index;
            found->start = start;
        }
    }
}

static struct function find_symbol(const struct elf_functions *functions, uint64_t address)
{
    struct neighbours found = {.next = UINT64_MAX};
    size_t own = slice_of(functions, address);

    for (size_t slice = own + 1; !found.below && slice-- > 0;)
        search_slice(functions, slice, address, &found);
    for (size_t slice = own + 1; found.next == UINT64_MAX && slice < functions->slice_count;
         slice++)
        search_slice(functions, slice, address, &found);
    if (!found.below)
        return (struct function){0, found.next, NULL};

    struct elf_symbol symbol = elf_symbol_at(functions->elf, &functions->symbols, found.below);
    uint64_t end = found.start + symbol.size;
    /* Assembly often gives no size. Among exported names alone, the next one is no bound. */
    if (symbol.size == 0 && functions->is_complete) {
        struct elf_section section = elf_section_at(functions->elf, symbol.section);
        end = section.address + section.size;
    }
    end = MAX(found.start, MIN(end, found.next));
    return address < end ? (struct function){found.start, end, symbol.name}
                         : (struct function){end, found.next, NULL};
}

struct function elf_functions_find(const struct elf_functions *functions, uint64_t address)
{
    struct go_function go;

    if (functions->go.count && go_table_find(&functions->go, address, &go) && go.name[0])
        return (struct function){go.start, go.end, go.name};

    /* The gaps between exported functions may hold Go's, so they shrink to the one address. */
    struct function function = find_symbol(functions, address);
    return function.name || !functions->go.count ? function
                                                 : (struct function){address, address + 1, NULL};
}
