#include "report/symbols/file_symbols.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/symbols/files/elf_traits.h"
#include "report/symbols/tables/objdump_symbols.h"
#include "report/symbols/tables/symbol_cache.h"
#include "report/symbols/text.h"
#include "report/symbols/tools/tool_batch.h"

struct job {
    struct name_sources *sources;
    const struct located_file *file;
    char *cache_entry;
};

struct loading {
    struct toolbox *toolbox;
    char *cache_directory;
    struct tool_batch batch;
    bool ok;
};

/* An image in memory has no path to give to objdump. It is a vDSO, with a few C functions. */
static void read_image_symbols(const struct elf *elf, struct symbol_table *table)
{
    struct elf_symbols symbols = elf_symbols(elf, SECTION_DYNSYM);
    for (size_t i = 1; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, &symbols, i);
        uint64_t address = elf->machine == ELF_ARM ? symbol.value & ~UINT64_C(1) : symbol.value;
        if (symbol.type == SYMBOL_FUNCTION && symbol.section)
            symbol_table_add(table, address, symbol.size, text_of(symbol.name),
                             symbol.binding == SYMBOL_WEAK ? TRAIT_WEAK : TRAIT_GLOBAL);
    }
    symbol_table_finish(table, KEEP_BEST_ALIAS);
}

static void give_up(struct loading *loading, const struct job *job, const char *why)
{
    if (loading->ok)
        loading->ok = fail("cannot read the symbols of %s: %s", job->file->path, why);
}

static void take_symbols(void *context, void *subject, const struct host_tool *result)
{
    struct loading *loading = context;
    struct job *job = subject;
    struct name_sources *sources = job->sources;

    objdump_parse_symbols(buffer_span(&result->output), &job->file->elf, &sources->symbols);
    if (tool_succeeded(result)) {
        if (job->cache_entry)
            symbol_cache_store(loading->cache_directory, job->cache_entry, &sources->symbols);
        return;
    }
    /* GNU's objdump may complain of one table and still print the other. */
    if (sources->symbols.symbols.count && result->status > 0)
        return;

    /* One damaged file should not cost the report, but a tool that is of no use must be mended. */
    symbol_table_deinit(&sources->symbols);
    sources->trouble = tool_describe_failure(result);
    bool blame_tool = result->start_error || toolbox_was_told(loading->toolbox, TOOL_OBJDUMP);
    if (blame_tool && !result->output.size && !sources->stored.count) {
        char *why = xformat("%s; name a working one with --objdump", sources->trouble);
        give_up(loading, job, why);
        free(why);
    }
}

static void begin_job(struct loading *loading, struct job *job)
{
    struct name_sources *sources = job->sources;
    const struct elf *elf = &job->file->elf;
    if (!job->file->path) {
        read_image_symbols(elf, &sources->symbols);
        return;
    }

    const struct tool *objdump = toolbox_find(loading->toolbox, TOOL_OBJDUMP, elf->machine);
    if (!objdump) {
        sources->trouble = toolbox_describe_absence(loading->toolbox, TOOL_OBJDUMP, elf->machine);
        if (!sources->stored.count || toolbox_was_told(loading->toolbox, TOOL_OBJDUMP))
            give_up(loading, job, sources->trouble);
        return;
    }

    job->cache_entry = symbol_cache_entry(loading->cache_directory, elf, objdump);
    if (job->cache_entry && symbol_cache_load(job->cache_entry, &sources->symbols)) {
        detail("%s: symbols from %s", sources->binary->name, job->cache_entry);
        return;
    }
    tool_batch_add(&loading->batch, objdump, job);
    tool_batch_argument(&loading->batch, "-t");
    /* GNU's objdump takes -T for an error in a static program. */
    if (elf_symbols(elf, SECTION_DYNSYM).count || !elf->section_count)
        tool_batch_argument(&loading->batch, "-T");
    tool_batch_argument(&loading->batch, "-C");
    tool_batch_file(&loading->batch, job->file->path);
}

/* The longest runs start first, so that none is left to run alone at the end. */
static int compare_largest_first(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (a->file->elf.image.size != b->file->elf.image.size)
        return ORDER(b->file->elf.image.size, a->file->elf.image.size);
    return ORDER(a->sources->binary->id, b->sources->binary->id);
}

bool file_symbols_load(struct name_library *library)
{
    VEC(struct job) jobs = {0};
    vec_for_each (struct name_sources *, item, &library->wanted) {
        struct name_sources *sources = *item;
        struct binary_files files = sources->files;
        if (sources->loaded || !files.debug)
            continue;
        sources->stripped = !elf_has_all_symbols(&files.debug->elf);
        vec_push(&jobs,
                 (struct job){sources, sources->stripped && files.code ? files.code : files.debug,
                              NULL});
    }
    if (!jobs.count)
        return true;
    vec_sort(&jobs, compare_largest_first);

    struct loading loading = {.toolbox = library->toolbox, .ok = true};
    loading.cache_directory = library->settings->no_cache ? NULL : host_cache_directory();
    vec_for_each (struct job, job, &jobs)
        begin_job(&loading, job);
    tool_batch_run(&loading.batch, "reading symbols", take_symbols, &loading);

    vec_for_each (struct job, job, &jobs)
        free(job->cache_entry);
    vec_deinit(&jobs);
    free(loading.cache_directory);
    return loading.ok;
}
