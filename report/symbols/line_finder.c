#include "report/symbols/line_finder.h"

#include "common/containers/sorted.h"
#include "common/diag.h"
#include "common/go_table.h"
#include "common/text.h"
#include "report/binaries/elf_traits.h"
#include "report/symbols/dwarf/reader.h"
#include "report/symbols/tools/addr2line.h"

/* The questions about one binary, by address. */
struct group {
    const struct line_finder *finder;
    const struct line_question *items;
    size_t count;
    bool has_cplusplus;
};

bool line_finder_can_read(const struct located_file *debug)
{
    struct go_table go;

    return debug && debug->path &&
           (elf_has_debug_section(&debug->elf, "line") ||
            go_table_init(&go, &debug->elf) == GO_TABLE_READ);
}

static int compare_questions(const void *left, const void *right)
{
    const struct line_question *a = left, *b = right;
    if (a->binary != b->binary)
        return ORDER(a->binary->id, b->binary->id);
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->subject, b->subject);
}

static void pass_on(void *context, uint64_t address, const source_positions *positions)
{
    const struct group *group = context;
    size_t first = address ? sorted_count_up_to(group, address, address - 1) : 0;

    for (size_t i = first;
         positions->count && i < group->count && group->items[i].address == address; i++)
        group->finder->answer(group->finder->context, &group->items[i], positions);
}

static void take_answers(void *context, void *subject, const struct host_tool *result)
{
    struct group *group = subject;
    struct span text = buffer_span(&result->output);
    source_positions positions = {0};

    (void)context;
    for (uint64_t address; addr2line_take_answer(&text, &address, &positions);)
        pass_on(group, address, &positions);
    addr2line_warn_of_failure(result, group->items->binary->name);
    vec_deinit(&positions);
}

/* A release build of Go has no DWARF, but its runtime still knows the lines. */
static void ask_go_table(const struct elf *elf, const struct dwarf_inquiry *inquiry)
{
    struct go_table go;
    struct go_function function;

    go_table_init(&go, elf);
    for (const uint64_t *at = inquiry->addresses; at < inquiry->addresses + inquiry->count; at++) {
        const char *file = "";
        uint32_t line =
            go_table_find(&go, *at, &function) ? go_table_line(&go, &function, *at, &file) : 0;
        if (line)
            inquiry->visit(inquiry->context, *at,
                           &(source_positions){
                               &(struct source_position){.file = text_of(file), line}, .count = 1});
    }
}

static bool ask_addr2line(struct group *group, const struct located_file *file,
                          const struct dwarf_inquiry *inquiry, struct tool_batch *batch)
{
    const struct line_finder *finder = group->finder;
    enum tool_kind kind =
        finder->inlined && group->has_cplusplus ? TOOL_ADDR2LINE_FOR_CPLUSPLUS : TOOL_ADDR2LINE;
    const struct tool *tool = toolbox_find(finder->toolbox, kind, file->elf.machine);

    if (!tool) {
        char *why = toolbox_describe_absence(finder->toolbox, TOOL_ADDR2LINE, file->elf.machine);
        diag_print(finder->tools_optional ? DIAG_WARNINGS : DIAG_ERRORS,
                   "cannot read the source lines of %s: %s", file->path, why);
        free(why);
        return false;
    }
    addr2line_begin(batch, tool, file->path, group);
    for (size_t i = 0; i < inquiry->count; i++)
        addr2line_ask(batch, inquiry->addresses[i]);
    return true;
}

static bool ask(struct group *group, struct tool_batch *batch)
{
    const struct line_finder *finder = group->finder;
    const struct binary *binary = group->items->binary;
    const struct located_file *file = locator_find(finder->locator, binary).debug;
    VEC(uint64_t) addresses = {0};
    bool ok = true;

    vec_for_each (const struct line_question, question, group) {
        group->has_cplusplus |= question->is_cplusplus;
        if (!addresses.count || question->address != *vec_last(&addresses))
            vec_push(&addresses, question->address);
    }
    struct dwarf_inquiry inquiry = {addresses.items, addresses.count, pass_on, .context = group};
    if (!elf_has_debug_section(&file->elf, "line"))
        ask_go_table(&file->elf, &inquiry);
    else if (!dwarf_read_if_spread(finder->locator, binary, finder->inlined, &inquiry))
        ok = ask_addr2line(group, file, &inquiry, batch);
    dwarf_inquiry_deinit(&inquiry);
    vec_deinit(&addresses);
    return ok;
}

bool line_finder_run(struct line_finder *finder)
{
    VEC(struct group) groups = {0};
    struct tool_batch batch = {0};
    bool ok = true;

    vec_sort(&finder->questions, compare_questions);
    vec_for_each (const struct line_question, question, &finder->questions) {
        if (!groups.count || vec_last(&groups)->items->binary != question->binary)
            vec_push(&groups, (struct group){finder, .items = question});
        vec_last(&groups)->count++;
    }
    vec_for_each (struct group, group, &groups)
        ok = ok && ask(group, &batch);
    tool_batch_run(&batch, "finding source lines", take_answers, NULL);
    vec_deinit(&groups);
    vec_deinit(&finder->questions);
    return ok || finder->tools_optional;
}
