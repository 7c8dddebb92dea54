#include "report/symbols/name_library.h"

#include "common/diag.h"
#include "common/identity.h"
#include "common/jit_map.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "report/symbols/file_symbols.h"
#include "report/symbols/line_finder.h"
#include "report/symbols/tables/jit_map.h"
#include "report/unwind/function_bounds.h"

enum { MOST_REFUSALS_TOLD = 3 };

void name_library_want(struct name_library *library, const struct frame *frame)
{
    while (library->of_binary.count <= frame->binary)
        vec_push(&library->of_binary, NULL);

    struct name_sources *sources = library->of_binary.items[frame->binary];
    if (!sources) {
        sources = library->of_binary.items[frame->binary] = xcalloc(1, sizeof *sources);
        sources->binary = library->profile->binaries.items[frame->binary];
        vec_push(&library->unloaded, sources);
        if (sources->binary->kind == BINARY_KERNEL || sources->binary->kind == BINARY_MODULE)
            vec_push(&library->in_kernel, sources);
    }
    if (!sources->wanted)
        vec_push(&library->wanted, sources);
    sources->wanted = true;
    sources->highest_location = MAX(sources->highest_location, frame->location);
}

static void add_stored(struct name_library *library, struct name_sources *sources,
                       const struct recorded_binary *recorded)
{
    if (!recorded || !recorded->symbols.count)
        return;

    struct stored_symbols *stored =
        *key_map_at(&library->stored, (uintptr_t)recorded, 0, xcalloc(1, sizeof *stored));
    stored->source = recorded;
    stored_symbols_update(stored);
    vec_push(&sources->stored, stored);
}

static void gather_stored_jit_map(struct name_sources *sources)
{
    char *path = xformat(JIT_MAP_PATH, sources->binary->pid);
    const struct recorded_binary *stored =
        recording_info_binary(sources->binary->recording, path, &(struct build_id){0});

    if (stored && stored->symbols.count != sources->stored_jit_lines) {
        symbol_table_deinit(&sources->stored_jit_map);
        jit_map_restore(stored, &sources->stored_jit_map);
        sources->stored_jit_lines = stored->symbols.count;
    }
    free(path);
}

static void gather_stored(struct name_library *library, struct name_sources *sources)
{
    const struct binary *binary = sources->binary;
    const struct recording_info *own = binary->recording;
    sources->stored.count = 0;
    if (!own)
        return;

    add_stored(library, sources, recording_info_binary(own, binary->path, &binary->build_id));
    if (binary->kind == BINARY_ANONYMOUS && own->stores_symbols)
        gather_stored_jit_map(sources);
    if (binary->kind == BINARY_MODULE)
        add_stored(library, sources,
                   recording_info_binary(own, KERNEL_PATH, &(struct build_id){0}));
    if (binary->kind != BINARY_FILE || !identity_is_known(&binary->build_id))
        return;

    vec_for_each (const struct recording_info *, other, &library->recordings) {
        const struct recorded_binary *recorded =
            recording_info_binary(*other, binary->path, &binary->build_id);
        if (*other != own && recorded && recorded->build_id.size)
            add_stored(library, sources, recorded);
    }
}

static void read_jit_map(struct name_library *library, struct name_sources *sources)
{
    static const char *const folders[] = {"/tmp", "/data/local/tmp", ""};
    const struct binary *binary = sources->binary;

    for (size_t i = 0; i < COUNT_OF(folders) && !sources->symbols.symbols.count; i++) {
        char *name = xformat("%s/perf-%" PRId32 ".map", folders[i], binary->pid);
        char *path = locator_find_plain_file(library->locator, binary->recording, name);
        struct span text;
        if (path && host_map(path, &text)) {
            jit_map_parse(text, &sources->symbols);
            host_unmap(text);
        }
        free(path);
        free(name);
    }
}

/* KASLR has moved the kernel by as much as its anchor symbol. */
static uint64_t shift_of_kernel(const struct binary *kernel, const struct elf *vmlinux)
{
    struct elf_symbols symbols = elf_symbols(vmlinux, SECTION_SYMTAB);
    for (size_t i = 1; i < symbols.count && kernel->anchor_symbol && kernel->anchor_address; i++) {
        struct elf_symbol symbol = elf_symbol_at(vmlinux, &symbols, i);
        if (symbol.section && strcmp(symbol.name, kernel->anchor_symbol) == 0)
            return kernel->anchor_address - symbol.value;
    }
    return 0;
}

/* The kernel loads a module's code sections in their order in the file. */
static bool module_starts_with_text(const struct elf *module)
{
    for (size_t i = 1; i < module->section_count; i++) {
        struct elf_section section = elf_section_at(module, i);
        if (section.flags & SECTION_EXECUTE && section.size)
            return strcmp(section.name, ".text") == 0;
    }
    return false;
}

static void find_files(struct name_library *library, struct name_sources *sources)
{
    const struct binary *binary = sources->binary;
    if (sources->loaded)
        return;

    struct binary_files files = locator_find(library->locator, binary);
    sources->loaded = true;
    if (binary->kind == BINARY_ANONYMOUS) {
        read_jit_map(library, sources);
    } else if (binary->kind == BINARY_KERNEL && files.debug) {
        sources->shift = shift_of_kernel(binary, &files.debug->elf);
    } else if (binary->kind == BINARY_MODULE && files.debug) {
        sources->shift = binary->anchor_address;
        if (!module_starts_with_text(&files.debug->elf))
            files = (struct binary_files){0};
    } else if (files.code) {
        plt_init(&sources->plt, &files.code->elf);
    }
    sources->files = files;
    sources->has_lines = line_finder_can_read(files.debug);
}

static struct binary kernel_of(const struct name_library *library, const struct binary *binary)
{
    if (binary->kind == BINARY_KERNEL)
        return *binary;
    vec_for_each (struct binary *, other, &library->profile->binaries)
        if ((*other)->kind == BINARY_KERNEL && (*other)->recording == binary->recording)
            return **other;
    return (struct binary){.kind = BINARY_KERNEL, .recording = binary->recording};
}

static struct kernel_list *kernel_list_of(struct name_library *library,
                                          struct name_sources *sources)
{
    for (size_t i = 0; i < library->kernel_lists.count && !sources->kernel_list; i++)
        if (library->kernel_lists.items[i]->recording == sources->binary->recording)
            sources->kernel_list = library->kernel_lists.items[i];
    if (!sources->kernel_list) {
        struct binary kernel = kernel_of(library, sources->binary);
        sources->kernel_list = kernel_list_create(&kernel, library->locator, library->settings);
        vec_push(&library->kernel_lists, sources->kernel_list);
    }
    return sources->kernel_list;
}

struct kernel_list *name_library_kernel_list(struct name_library *library,
                                             struct name_sources *sources)
{
    struct kernel_list *list = kernel_list_of(library, sources);
    background_wait(&list->reader);
    return list;
}

static void read_kernel_lists_ahead(struct name_library *library)
{
    vec_for_each (struct name_sources *, item, &library->in_kernel) {
        struct name_sources *sources = *item;
        const struct binary *binary = sources->binary;
        if (!sources->wanted || !sources->loaded || sources->files.debug)
            continue;
        gather_stored(library, sources);
        bool has_stored =
            sources->stored.count || (binary->recording && binary->recording->stores_symbols);
        if (library->settings->kallsyms || !has_stored)
            kernel_list_read_ahead(kernel_list_of(library, sources),
                                   binary->kind == BINARY_MODULE ? UINT64_MAX
                                                                 : sources->highest_location);
    }
}

static void end_reading(struct name_library *library)
{
    background_wait(&library->reader);
    if (library->reading)
        symbol_reading_end(library->reading);
    library->reading = NULL;
}

static void begin_reading(struct name_library *library)
{
    end_reading(library);
    /* Nothing takes longer than the kernel's list, so that starts before the search for files. */
    vec_for_each (struct name_sources *, sources, &library->in_kernel)
        find_files(library, *sources);
    read_kernel_lists_ahead(library);
    vec_for_each (struct name_sources *, sources, &library->unloaded)
        find_files(library, *sources);
    library->reading = symbol_reading_begin(library->toolbox, !library->settings->no_cache,
                                            library->unloaded.items, library->unloaded.count);
    library->unloaded.count = 0;
}

static void read_quietly(void *reading)
{
    symbol_reading_run(reading, NULL);
}

void name_library_look_ahead(struct name_library *library)
{
    if (library->unloaded.count && !background_is_busy(&library->reader)) {
        begin_reading(library);
        background_start(&library->reader, read_quietly, library->reading);
    }
    read_kernel_lists_ahead(library);
}

static const struct packed_place *packed_in(const struct recording_info *recording,
                                            const struct binary *binary, uint64_t location)
{
    const struct recorded_binary *recorded =
        recording && recording->is_packed
            ? recording_info_binary(recording, binary->path, &binary->build_id)
            : NULL;
    bool is_same = recorded && build_id_equal(&recorded->build_id, &binary->build_id);

    if (!recorded || (!is_same && recording != binary->recording))
        return NULL;
    return place_table_find(&recording->places, recorded->number, binary->pid, location);
}

/* Merged recordings share a file that they know by its identity. */
const struct packed_place *name_library_packed(const struct name_library *library,
                                               const struct binary *binary, uint64_t location)
{
    const struct packed_place *place = packed_in(binary->recording, binary, location);

    if (binary->kind == BINARY_FILE && binary->build_id.size)
        for (size_t i = 0; i < library->recordings.count && !place; i++)
            place = packed_in(library->recordings.items[i], binary, location);
    return place;
}

static bool check_tools(const struct name_library *library, const struct name_sources *sources)
{
    const struct recording_info *recording = sources->binary->recording;
    bool is_fatal =
        sources->blame == BLAME_OPTION || (sources->blame == BLAME_TOOL && !sources->stored.count &&
                                           !recording->stores_symbols && !recording->is_packed);
    if (!is_fatal || library->settings->tools_optional)
        return true;
    return fail("cannot read the symbols of %s: %s", sources->binary->path, sources->trouble);
}

/* With stored names nothing seems amiss, yet the user has pointed at a wrong file. */
static void tell_of_refusal(struct name_library *library, struct name_sources *sources)
{
    if (sources->refusal_told || sources->files.debug || !sources->stored.count)
        return;
    sources->refusal_told = true;
    const char *refusal = locator_refusal(library->locator, sources->binary);
    if (refusal)
        diag_print(library->refusals_told++ < MOST_REFUSALS_TOLD ? DIAG_NOTES : DIAG_DETAILS,
                   "%s; using the names stored in the recording instead", refusal);
}

/* Once objdump has read them, and again whenever the recording has stored more names. */
static void confirm_files(struct name_library *library, struct name_sources *sources)
{
    size_t evidence =
        1 + (sources->stored.count ? sources->stored.items[0]->source->symbols.count : 0);
    bool is_due = sources->files.debug && sources->confirmed_by != evidence;

    sources->confirmed_by = evidence;
    if (!is_due || locator_confirm(library->locator, sources->binary))
        return;
    symbol_table_deinit(&sources->symbols);
    plt_deinit(&sources->plt);
    function_bounds_destroy(sources->bounds);
    free(sources->trouble);
    *sources = (struct name_sources){.binary = sources->binary,
                                     .loaded = true,
                                     .stored = sources->stored,
                                     .kernel_list = sources->kernel_list};
}

bool name_library_load(struct name_library *library)
{
    if (library->unloaded.count) {
        begin_reading(library);
        symbol_reading_run(library->reading, "reading symbols");
    }
    end_reading(library);

    bool ok = true;
    vec_for_each (struct name_sources *, sources, &library->wanted) {
        gather_stored(library, *sources);
        confirm_files(library, *sources);
        tell_of_refusal(library, *sources);
        ok = ok && check_tools(library, *sources);
        (*sources)->wanted = false;
    }
    library->wanted.count = 0;
    return ok;
}

/* Any c++filt will do, but the target's may be the only one there is. */
void name_library_demangle(struct name_library *library)
{
    const char *arch = library->recordings.count ? library->recordings.items[0]->arch : NULL;
    demangler_run(&library->demangler, library->toolbox, machine_of_name(arch)->elf_machine);
}

static void destroy_sources(struct name_sources *sources)
{
    if (!sources)
        return;
    symbol_table_deinit(&sources->symbols);
    symbol_table_deinit(&sources->stored_jit_map);
    free(sources->trouble);
    plt_deinit(&sources->plt);
    function_bounds_destroy(sources->bounds);
    vec_deinit(&sources->stored);
    free(sources);
}

void name_library_deinit(struct name_library *library)
{
    end_reading(library);
    vec_for_each (struct name_sources *, sources, &library->of_binary)
        destroy_sources(*sources);
    vec_for_each (struct stored_symbols *, stored, &library->stored) {
        stored_symbols_deinit(*stored);
        free(*stored);
    }
    vec_for_each (struct kernel_list *, list, &library->kernel_lists)
        kernel_list_destroy(*list);
    vec_deinit(&library->recordings);
    vec_deinit(&library->of_binary);
    vec_deinit(&library->wanted);
    vec_deinit(&library->unloaded);
    vec_deinit(&library->in_kernel);
    key_map_deinit(&library->stored);
    vec_deinit(&library->kernel_lists);
    demangler_deinit(&library->demangler);
}
