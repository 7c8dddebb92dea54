/* Gives every instruction its source line. */
#include "common/diag.h"
#include "report/disassembly/draft.h"
#include "report/symbols/line_finder.h"

/* Generated code can have lines of any length. */
enum { LONGEST_LINE = 400 };

struct finder {
    struct drafts *drafts;
    VEC(struct instruction *) instructions; /* By the subjects of the questions. */
    const char *first_missing;
    bool rules_find_some;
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
        if (!source_file_init(&file, instruction->file, finder->drafts->from.source_rules) &&
            !finder->first_missing)
            finder->first_missing = instruction->file;
        finder->rules_find_some |= file.by_rule;
        vec_push(&listings->sources, file);
    }
    instruction->source = listings_source_line(listings, instruction->file, instruction->line);
}

static void take_answer(void *context, const struct line_question *question,
                        const source_positions *positions)
{
    struct finder *finder = context;
    if (positions->items[0].file.size)
        set_source(finder, finder->instructions.items[question->subject], &positions->items[0]);
}

void drafts_find_source(struct drafts *drafts)
{
    struct finder finder = {.drafts = drafts};
    struct line_finder lines = {drafts->from.locator, drafts->toolbox, .tools_optional = true,
                                .answer = take_answer, .context = &finder};

    vec_for_each (const struct draft, draft, &drafts->all) {
        if (!line_finder_can_read(draft->files.debug))
            continue;
        vec_for_each (struct instruction, instruction, &draft->listing->instructions) {
            if (instruction->is_data)
                continue;
            vec_push(&lines.questions,
                     (struct line_question){draft->binary, instruction->address,
                                            .subject = finder.instructions.count});
            vec_push(&finder.instructions, instruction);
        }
    }
    line_finder_run(&lines);

    if (drafts->from.source_rules->count && drafts->all.count && !finder.rules_find_some) {
        if (finder.first_missing)
            warn("--source finds no file, such as %s; give its folder, or OLD=NEW for its start",
                 finder.first_missing);
        else if (!drafts->listings->sources.count)
            warn("there is no source to show without line tables; build with -g, and pass the "
                 "unstripped or debug files with --binaries");
    }
    vec_deinit(&finder.instructions);
}
