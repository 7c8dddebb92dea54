#include "report/symbols/file_symbols.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/binaries/elf_traits.h"
#include "report/symbols/tables/hidden_symbols.h"
#include "report/symbols/tables/objdump_symbols.h"
#include "report/symbols/tables/symbol_cache.h"
#include "report/symbols/tools/symbol_runs.h"

struct symbol_job {
    struct name_sources *sources;
    const struct located_file *file;
    char *cache_entry;
    bool is_worth_keeping;
};

struct symbol_reading {
    VEC(struct symbol_job) jobs;
    struct symbol_runs runs;
    char *cache_directory;
    bool tool_was_told;
};

/* The cache knows a file by its symbol sections, so it takes no names that come from elsewhere. */
static bool can_come_from(const struct symbol_table *table, const struct elf *elf)
{
    return !table->symbols.count || elf_has_all_symbols(elf) ||
           elf_symbols(elf, SECTION_DYNSYM).count;
}

static void take_symbols(void *context, void *subject, const struct host_tool *result)
{
    const struct symbol_reading *reading = context;
    struct symbol_job *job = subject;
    struct name_sources *sources = job->sources;

    const struct elf *elf = &job->file->elf;
    bool is_table = objdump_parse_symbols(buffer_span(&result->output), elf, &sources->symbols);
    if (is_table && !symbol_run_had_exports(result)) {
        hidden_symbols_add_exports(elf, &sources->symbols);
        symbol_table_finish(&sources->symbols, KEEP_BEST_ALIAS);
    }
    /* GNU's objdump finds no symbols without section headers, and takes that for an error. */
    bool has_none = !elf->section_count && result->output.size && result->status > 0;
    bool succeeded = (is_table && tool_succeeded(result)) || has_none;
    job->is_worth_keeping = succeeded && can_come_from(&sources->symbols, elf);
    /* GNU's objdump may complain of one table and still print the other. */
    if (succeeded || (sources->symbols.symbols.count && result->status > 0))
        return;

    symbol_table_deinit(&sources->symbols);
    char *failure = tool_describe_failure(result);
    bool is_useless = result->start_error || (reading->tool_was_told && !is_table);
    sources->blame = is_useless ? BLAME_TOOL : BLAME_FILE;
    sources->trouble =
        xformat("%s; %s", failure,
                is_useless ? "name a working one with --objdump"
                           : "pass a sound copy with --binaries, or another --objdump");
    free(failure);
}

static void begin_job(struct symbol_reading *reading, struct toolbox *toolbox,
                      struct symbol_job *job)
{
    struct name_sources *sources = job->sources;
    const struct elf *elf = &job->file->elf;
    /* An image in memory has no path to give to objdump, and few objdumps do without sections. */
    if (!job->file->path || (!elf->section_count && elf_symbols(elf, SECTION_DYNSYM).count)) {
        hidden_symbols_add_exports(elf, &sources->symbols);
        symbol_table_finish(&sources->symbols, KEEP_BEST_ALIAS);
        return;
    }

    const struct tool *objdump = toolbox_find(toolbox, TOOL_OBJDUMP, elf->machine);
    if (!objdump) {
        sources->trouble = toolbox_describe_absence(toolbox, TOOL_OBJDUMP, elf->machine);
        sources->blame = reading->tool_was_told ? BLAME_OPTION : BLAME_TOOL;
        return;
    }

    if (reading->cache_directory)
        job->cache_entry = symbol_cache_entry(reading->cache_directory, elf, objdump);
    if (job->cache_entry && symbol_cache_load(job->cache_entry, &sources->symbols)) {
        detail("%s: symbols from %s", sources->binary->name, job->cache_entry);
        return;
    }
    detail("%s: symbols from %s", sources->binary->name, job->file->path);
    symbol_runs_add(&reading->runs, objdump, job->file, job);
}

/* The longest runs start first, so that none is left to run alone at the end. */
static int compare_largest_first(const void *left, const void *right)
{
    const struct symbol_job *a = left, *b = right;
    if (a->file->elf.image.size != b->file->elf.image.size)
        return ORDER(b->file->elf.image.size, a->file->elf.image.size);
    return ORDER(a->sources->binary->id, b->sources->binary->id);
}

struct symbol_reading *symbol_reading_begin(struct toolbox *toolbox, bool use_cache,
                                            struct name_sources *const *sources, size_t count)
{
    struct symbol_reading *reading = xcalloc(1, sizeof *reading);
    reading->cache_directory = use_cache ? host_cache_directory() : NULL;
    reading->tool_was_told = toolbox_was_told(toolbox, TOOL_OBJDUMP);

    for (size_t i = 0; i < count; i++) {
        struct binary_files files = sources[i]->files;
        if (!files.debug)
            continue;
        sources[i]->stripped = !elf_has_all_symbols(&files.debug->elf);
        const struct located_file *file =
            sources[i]->stripped && files.code ? files.code : files.debug;
        vec_push(&reading->jobs, (struct symbol_job){.sources = sources[i], .file = file});
    }
    vec_sort(&reading->jobs, compare_largest_first);
    vec_for_each (struct symbol_job, job, &reading->jobs)
        begin_job(reading, toolbox, job);
    return reading;
}

void symbol_reading_run(struct symbol_reading *reading, const char *activity)
{
    symbol_runs_finish(&reading->runs, activity, take_symbols, reading);
}

void symbol_reading_end(struct symbol_reading *reading)
{
    bool stored = false;
    vec_for_each (struct symbol_job, job, &reading->jobs) {
        if (job->is_worth_keeping && job->cache_entry && located_file_is_untouched(job->file)) {
            symbol_cache_store(reading->cache_directory, job->cache_entry, &job->sources->symbols);
            stored = true;
        }
        free(job->cache_entry);
        if (job->sources->stripped) {
            hidden_symbols_add_remains(&job->file->elf, job->sources->binary->name,
                                       &job->sources->symbols);
            symbol_table_finish(&job->sources->symbols, KEEP_BEST_ALIAS);
        }
    }
    if (stored)
        symbol_cache_trim(reading->cache_directory);
    vec_deinit(&reading->jobs);
    free(reading->cache_directory);
    free(reading);
}
