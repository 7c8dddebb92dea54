#include "record/symbols/elf_functions.h"

#include <stdlib.h>

#include "common/go_table.h"
#include "common/machine/table.h"
#include "common/memory.h"

enum { SLICE_COUNT = 512 };

/* Of the functions that start between two neighbouring addresses, the first and the last. */
struct interval {
    uint64_t first_start, last_start;
    size_t last_index; /* 0, the null symbol, if there are none. */
};

/* The pass needs three fields of each entry, and elf_symbol_at() costs several times as much. A
 * binary that runs here has our byte order. */
static inline bool function_start(const struct elf *elf, const uint8_t *table, size_t index,
                                  uint64_t *start)
{
    const uint8_t *entry = table + index * (elf->is_64 ? 24 : 16);
    const uint8_t *info = entry + (elf->is_64 ? 4 : 12);
    unsigned type = *info & 15;

    *start = elf->is_64 ? load_u64(entry + 8) : load_u32(entry + 4);
    return (type == SYMBOL_FUNCTION || type == SYMBOL_IFUNC) && load_u16(info + 2) != 0;
}

static bool is_better(const struct elf *elf, const struct elf_symbols *symbols, size_t index,
                      size_t rival_index)
{
    struct elf_symbol symbol = elf_symbol_at(elf, symbols, index);
    struct elf_symbol rival = elf_symbol_at(elf, symbols, rival_index);

    if (!symbol.size != !rival.size)
        return symbol.size;
    return alias_is_better(symbol.name, symbol.binding != SYMBOL_LOCAL, rival.name,
                           rival.binding != SYMBOL_LOCAL);
}

/* Places a function's start among the addresses in a step or two, since the pass does that for
 * thousands. Their range is cut into equal slices, and each knows how many addresses precede it. */
struct slices {
    const uint64_t *addresses;
    uint64_t span;
    unsigned shift;
    uint32_t before[SLICE_COUNT];
};

static void slices_init(struct slices *slices, const uint64_t *addresses, size_t count)
{
    slices->addresses = addresses;
    slices->span = addresses[count - 1] - addresses[0];
    slices->shift = 0;
    while (slices->span >> slices->shift >= SLICE_COUNT)
        slices->shift++;
    for (size_t i = 0, slice = 0; i < count; i++)
        while (slice <= (addresses[i] - addresses[0]) >> slices->shift)
            slices->before[slice++] = (uint32_t)i;
}

static inline size_t count_below(const struct slices *slices, size_t count, uint64_t start)
{
    uint64_t distance = start - slices->addresses[0];
    if (distance > slices->span)
        return start < slices->addresses[0] ? 0 : count;

    size_t below = slices->before[distance >> slices->shift];
    while (slices->addresses[below] < start)
        below++;
    return below;
}

static void fill_intervals(const struct elf *elf, const struct elf_symbols *symbols,
                           const uint64_t *addresses, size_t count, struct interval *intervals)
{
    const struct machine *machine = machine_of_elf(elf->machine);
    struct slices slices;

    slices_init(&slices, addresses, count);
    for (size_t index = 1; index < symbols->count; index++) {
        uint64_t start;
        if (!function_start(elf, symbols->table.data, index, &start))
            continue;
        start = machine_code_address(machine, start);
        struct interval *interval = &intervals[count_below(&slices, count, start)];
        if (!interval->last_index || start < interval->first_start)
            interval->first_start = start;
        if (!interval->last_index || start > interval->last_start ||
            (start == interval->last_start &&
             is_better(elf, symbols, index, interval->last_index))) {
            interval->last_start = start;
            interval->last_index = index;
        }
    }
}

/* `next` is where the next function starts. */
static struct function function_around(const struct elf *elf, const struct elf_symbols *symbols,
                                       bool is_complete, const struct interval *below,
                                       uint64_t address, uint64_t next)
{
    if (!below)
        return (struct function){0, next, NULL};

    struct elf_symbol symbol = elf_symbol_at(elf, symbols, below->last_index);
    uint64_t start = below->last_start, end = start + symbol.size;
    /* Assembly often gives no size. Among exported names alone, the next one is no bound. */
    if (symbol.size == 0 && is_complete) {
        struct elf_section section = elf_section_at(elf, symbol.section);
        end = section.address + section.size;
    }
    end = MAX(start, MIN(end, next));
    return address < end ? (struct function){start, end, symbol.name}
                         : (struct function){end, next, NULL};
}

/* The gaps between exported functions now hold Go's, so they shrink to the one address. */
static void find_go_functions(const struct elf *elf, const uint64_t *addresses, size_t count,
                              struct function *functions)
{
    struct go_table table;
    struct go_function found;
    if (go_table_init(&table, elf) != GO_TABLE_READ)
        return;

    for (size_t i = 0; i < count; i++) {
        if (go_table_find(&table, addresses[i], &found) && found.name[0])
            functions[i] = (struct function){found.start, found.end, found.name};
        else if (!functions[i].name)
            functions[i] = (struct function){addresses[i], addresses[i] + 1, NULL};
    }
}

void elf_functions_find(const struct elf *elf, const uint64_t *addresses, size_t count,
                        struct function *functions)
{
    if (count == 0)
        return;

    struct elf_symbols symbols = elf_symbols(elf, SECTION_SYMTAB);
    bool is_complete = symbols.count > 0;
    if (!is_complete)
        symbols = elf_symbols(elf, SECTION_DYNSYM);

    struct interval *intervals = xcalloc(count + 1, sizeof *intervals);
    fill_intervals(elf, &symbols, addresses, count, intervals);

    const struct interval *below = NULL;
    for (size_t i = 0, above = 0; i < count; i++) {
        if (intervals[i].last_index)
            below = &intervals[i];
        while (above <= i || (above <= count && !intervals[above].last_index))
            above++;
        uint64_t next = above <= count ? intervals[above].first_start : UINT64_MAX;
        functions[i] = function_around(elf, &symbols, is_complete, below, addresses[i], next);
    }
    free(intervals);
    if (!is_complete)
        find_go_functions(elf, addresses, count, functions);
}
