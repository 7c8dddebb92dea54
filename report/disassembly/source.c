/* Gives every instruction its source line, with one addr2line run for each binary. */
#include "common/diag.h"
#include "report/binaries/elf_traits.h"
#include "report/disassembly/draft.h"
#include "report/symbols/tools/addr2line.h"

/* Generated code can have lines of any length. */
enum { LONGEST_LINE = 400 };

struct finder {
    struct drafts *drafts;
    source_positions positions;
    const char *first_missing;
    size_t found;
};

const char *listings_source_line(struct listings *listings, const char *file, uint32_t line)
{
    uint32_t id = blob_set_find(&listings->files, file, strlen(file));
    if (id == NO_ID || !line || line > listings->sources.items[id].lines.count)
        return NULL;
    struct span text = listings->sources.items[id].lines.items[line - 1];
    return arena_copy(&listings->storage, text.data, MIN(text.size, LONGEST_LINE));
}

static void set_source(struct finder *finder, struct instruction *instruction,
                       const struct source_position *position)
{
    struct listings *listings = finder->drafts->listings;
    uint32_t id = blob_set_intern(&listings->files, position->file.data, position->file.size);
    instruction->file = blob_set_text(&listings->files, id);
    instruction->line = position->line;

    if (id == listings->sources.count) {
        struct source_file file;
        if (source_file_init(&file, instruction->file, finder->drafts->from.source_rules))
            finder->found++;
        else if (!finder->first_missing)
            finder->first_missing = instruction->file;
        vec_push(&listings->sources, file);
    }
    instruction->source = listings_source_line(listings, instruction->file, instruction->line);
}

/* The answers come in the order of the questions. */
static void take_answers(void *context, void *subject, const struct host_tool *result)
{
    struct finder *finder = context;
    struct draft *first = subject;
    size_t count = drafts_of_binary(finder->drafts, (size_t)(first - finder->drafts->all.items));
    struct span text = buffer_span(&result->output);
    uint64_t address;

    for (struct draft *draft = first; draft < first + count; draft++)
        vec_for_each (struct instruction, instruction, &draft->listing->instructions)
            if (!instruction->is_data &&
                addr2line_take_answer(&text, &address, &finder->positions) &&
                address == instruction->address && finder->positions.count &&
                finder->positions.items[0].file.size)
                set_source(finder, instruction, &finder->positions.items[0]);
    addr2line_warn_of_failure(result, first->binary->name);
}

static void ask_for_binary(struct drafts *drafts, struct tool_batch *batch, struct draft *first,
                           size_t count)
{
    const struct located_file *file = first->files.debug;
    const struct tool *tool = toolbox_find(drafts->toolbox, TOOL_ADDR2LINE, file->elf.machine);
    if (!tool) {
        char *why = toolbox_describe_absence(drafts->toolbox, TOOL_ADDR2LINE, file->elf.machine);
        warn("%s lacks source lines: %s", first->binary->name, why);
        free(why);
        return;
    }

    addr2line_begin(batch, tool, file->path, first);
    for (const struct draft *draft = first; draft < first + count; draft++)
        vec_for_each (const struct instruction, instruction, &draft->listing->instructions)
            if (!instruction->is_data)
                addr2line_ask(batch, instruction->address);
}

void drafts_find_source(struct drafts *drafts)
{
    struct tool_batch batch = {0};
    for (size_t first = 0, count; first < drafts->all.count; first += count) {
        struct draft *draft = &drafts->all.items[first];
        count = drafts_of_binary(drafts, first);
        if (draft->files.debug->path && elf_has_debug_section(&draft->files.debug->elf, "line"))
            ask_for_binary(drafts, &batch, draft, count);
    }
    struct finder finder = {.drafts = drafts};
    tool_batch_run(&batch, "finding source lines", take_answers, &finder);

    if (drafts->from.source_rules->count && drafts->all.count && !finder.found) {
        if (finder.first_missing)
            warn("--source finds no file, such as %s; give its folder, or OLD=NEW for its start",
                 finder.first_missing);
        else
            warn("there is no source to show without line tables; build with -g, and pass the "
                 "unstripped or debug files with --binaries");
    }
    vec_deinit(&finder.positions);
}
