#include "report/symbols/lookup.h"

#include "common/machine/table.h"
#include "common/process/mapping_path.h"
#include "report/unwind/function_bounds.h"

struct lookup {
    struct name_library *library;
    struct name_sources *sources;
    uint64_t location;
    bool in_file; /* The result's address is one in the binary's files. */
    struct placement result;
};

static bool settle_on(struct lookup *lookup, const char *name, uint64_t offset, uint64_t size)
{
    lookup->result = (struct placement){lookup->result.address, name, true, offset, size};
    return true;
}

static bool settle_on_symbol(struct lookup *lookup, const struct symbol_table *table,
                             const struct symbol *symbol, uint64_t address)
{
    return symbol &&
           settle_on(lookup, symbol_name(table, symbol), address - symbol->address, symbol->size);
}

static bool find_extent(struct lookup *lookup, struct function_extent *extent)
{
    struct name_sources *sources = lookup->sources;
    enum binary_kind kind = sources->binary->kind;
    if (!lookup->in_file || (kind != BINARY_FILE && kind != BINARY_VDSO))
        return false;
    if (!sources->bounds)
        sources->bounds = function_bounds_create(sources->files);
    return function_bounds_find(sources->bounds, lookup->result.address, extent);
}

static bool ask_file(struct lookup *lookup)
{
    struct name_sources *sources = lookup->sources;
    uint64_t address = lookup->result.address;
    if (!lookup->in_file)
        return false;

    const struct symbol *symbol = symbol_table_find(&sources->symbols, address);
    if (!symbol)
        return settle_on_symbol(lookup, &sources->plt.stubs,
                                plt_find(&sources->plt, &sources->symbols, address), address);

    /* In a stripped file, the next symbol may lie many nameless functions further on. */
    struct function_extent extent;
    if (sources->stripped && symbol->traits & TRAIT_UNSIZED && find_extent(lookup, &extent) &&
        extent.start > symbol->address)
        return false;
    return settle_on_symbol(lookup, &sources->symbols, symbol, address);
}

static bool ask_map(struct lookup *lookup, const struct symbol_table *map)
{
    return settle_on_symbol(lookup, map, symbol_table_find_newest(map, lookup->location),
                            lookup->location);
}

/* A file of that name may be another process's, so the stored lines come first. */
static bool ask_jit_map(struct lookup *lookup)
{
    return ask_map(lookup, &lookup->sources->stored_jit_map) ||
           ask_map(lookup, &lookup->sources->symbols);
}

static bool ask_kernel_list(struct lookup *lookup)
{
    const struct binary *binary = lookup->sources->binary;
    struct kallsyms *list = &name_library_kernel_list(lookup->library, lookup->sources)->symbols;
    bool is_module = binary->kind == BINARY_MODULE;
    kallsyms_read_past(list, is_module ? UINT64_MAX : lookup->location);

    uint64_t address = lookup->location - list->shift;
    const struct symbol *symbol = kallsyms_find(list, address);
    /* In a list from another boot, modules have moved each by its own amount. */
    if (symbol && is_module && (list->shift || symbol->address < binary->anchor_address))
        return false;
    return settle_on_symbol(lookup, &list->table, symbol, address);
}

static bool ask_given_kernel_list(struct lookup *lookup)
{
    return lookup->library->settings->kallsyms && ask_kernel_list(lookup);
}

static bool ask_stored(struct lookup *lookup, bool named)
{
    const struct binary *binary = lookup->sources->binary;

    vec_for_each (struct stored_symbols *, stored, &lookup->sources->stored) {
        bool by_offset = (*stored)->source->symbol_space == SYMBOLS_BY_OFFSET;
        uint64_t location = lookup->location;
        if (by_offset && binary->kind == BINARY_MODULE)
            location -= binary->anchor_address;

        const struct extension_symbol *symbol = stored_symbols_find(*stored, location);
        if (!symbol || (symbol->name[0] != 0) != named)
            continue;
        uint64_t offset = location - symbol->location;
        if (lookup->result.address == NO_ADDRESS && by_offset)
            lookup->result.address = symbol->address + offset;
        return settle_on(lookup, named ? symbol->name : NULL, offset, symbol->size);
    }
    return false;
}

static bool ask_stored_names(struct lookup *lookup)
{
    return ask_stored(lookup, true);
}

static bool ask_stored_bounds(struct lookup *lookup)
{
    return ask_stored(lookup, false);
}

static bool ask_bounds(struct lookup *lookup)
{
    struct function_extent extent;
    return find_extent(lookup, &extent) &&
           settle_on(lookup, NULL, lookup->result.address - extent.start,
                     extent.end - extent.start);
}

/* A 32-bit ARM kernel gives each process two pages of code that no file holds. */
static bool ask_kernel_pages(struct lookup *lookup)
{
    enum { PAGE_SIZE = 4096 };
    const struct binary *binary = lookup->sources->binary;

    if (strcmp(binary->path, SIGNAL_PAGE_PATH) == 0)
        return settle_on(lookup, "sigreturn", lookup->location % PAGE_SIZE, 0);
    if (strcmp(binary->path, HELPER_PAGE_PATH) != 0)
        return false;
    const struct kernel_helper *helper = machine_helper_at(
        machine_of_process(machine_of_name(binary->recording->arch), REGISTERS_32),
        lookup->location);
    return helper && settle_on(lookup, helper->name, lookup->location - helper->start, 0);
}

enum { MOST_SOURCES = 4 };

static bool (*const order_of_trust[BINARY_LABEL + 1][MOST_SOURCES])(struct lookup *lookup) = {
    [BINARY_FILE] = {ask_file, ask_stored_names, ask_bounds, ask_stored_bounds},
    [BINARY_VDSO] = {ask_file, ask_stored_names, ask_bounds, ask_stored_bounds},
    [BINARY_KERNEL] = {ask_file, ask_given_kernel_list, ask_stored_names, ask_kernel_list},
    [BINARY_MODULE] = {ask_file, ask_given_kernel_list, ask_stored_names, ask_kernel_list},
    [BINARY_ANONYMOUS] = {ask_jit_map, ask_stored_names},
    [BINARY_UNKNOWN] = {ask_stored_names, ask_kernel_pages},
};

struct placement lookup_location(struct name_library *library, struct name_sources *sources,
                                 uint64_t location)
{
    struct lookup lookup = {library, sources, location, .result.address = NO_ADDRESS};
    enum binary_kind kind = sources->binary->kind;

    if (kind == BINARY_FILE || kind == BINARY_VDSO) {
        lookup.in_file = binary_files_address(sources->files, location, &lookup.result.address);
    } else {
        lookup.in_file = sources->files.debug != NULL;
        lookup.result.address = location - sources->shift;
    }

    for (size_t i = 0; i < MOST_SOURCES && order_of_trust[kind][i]; i++)
        if (order_of_trust[kind][i](&lookup))
            break;
    return lookup.result;
}
