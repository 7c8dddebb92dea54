#include "report/symbols/source_lines.h"

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/symbols/tools/addr2line.h"

struct question {
    uint32_t binary, frame;
    uint64_t address;
};

struct inquiry {
    struct profile *profile;
    bool inlined;
    VEC(struct question) questions; /* By binary, then address. */
    source_positions positions;
    struct buffer text;
};

static int compare_questions(const void *left, const void *right)
{
    const struct question *a = left, *b = right;
    if (a->binary != b->binary)
        return ORDER(a->binary, b->binary);
    return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->frame, b->frame);
}

static const char *as_string(struct inquiry *inquiry, struct span text)
{
    inquiry->text.size = 0;
    buffer_put(&inquiry->text, text.data, text.size);
    return buffer_text(&inquiry->text);
}

static void set_line(struct inquiry *inquiry, uint32_t frame,
                     const struct source_position *position)
{
    struct profile *profile = inquiry->profile;
    if (position->file.size) {
        profile->frames.items[frame].file =
            profile_string(profile, as_string(inquiry, position->file));
        profile->frames.items[frame].line = position->line;
    }
}

/* GNU's addr2line calls an inlined C++ function that has no linkage name after the real function.
 */
static bool is_misnamed(const source_positions *positions, size_t level)
{
    struct span name = positions->items[level].function, real = vec_last(positions)->function;
    return level == 0 && name.size == real.size && memcmp(name.data, real.data, name.size) == 0 &&
           !text_ends_with(vec_last(positions)->file, ".c");
}

static void apply_answer(struct inquiry *inquiry, const struct question *question)
{
    const struct source_position *positions = inquiry->positions.items;
    size_t count = inquiry->positions.count;
    uint32_t frame = question->frame;
    if (!count)
        return;

    size_t level = inquiry->inlined ? count - 1 : 0;
    set_line(inquiry, frame, &positions[level]);
    while (level-- > 0) {
        if (!positions[level].function.size || is_misnamed(&inquiry->positions, level))
            continue;
        struct function function = {as_string(inquiry, positions[level].function), question->binary,
                                    .named = true, .inlined = true, .address = NO_ADDRESS};
        frame = profile_add_inlined(inquiry->profile, frame,
                                    profile_function(inquiry->profile, function));
        set_line(inquiry, frame, &positions[level]);
    }
}

static void take_answers(void *context, void *subject, const struct host_tool *result)
{
    struct inquiry *inquiry = context;
    const struct question *question = subject, *end = vec_last(&inquiry->questions) + 1;
    uint32_t binary = question->binary;

    struct span text = buffer_span(&result->output);
    for (uint64_t address; addr2line_take_answer(&text, &address, &inquiry->positions);)
        for (; question < end && question->binary == binary && question->address <= address;
             question++)
            if (question->address == address)
                apply_answer(inquiry, question);
    addr2line_warn_of_failure(result, inquiry->profile->binaries.items[binary]->name);
}

static const struct located_file *debug_file_of(const struct name_library *library, uint32_t binary)
{
    const struct name_sources *sources =
        binary < library->of_binary.count ? library->of_binary.items[binary] : NULL;
    return sources && sources->has_lines ? sources->files.debug : NULL;
}

/* Of the questions about one binary. A demangled name has its parameters. */
static bool asks_about_cplusplus(const struct inquiry *inquiry, const struct question *first)
{
    for (const struct question *question = first;
         question <= vec_last(&inquiry->questions) && question->binary == first->binary; question++)
        if (strchr(profile_frame_function(inquiry->profile, question->frame)->name, '('))
            return true;
    return false;
}

static bool begin_run(const struct inquiry *inquiry, struct name_library *library,
                      struct tool_batch *batch, struct question *question)
{
    enum tool_kind kind = inquiry->inlined && asks_about_cplusplus(inquiry, question)
                              ? TOOL_ADDR2LINE_FOR_CPLUSPLUS
                              : TOOL_ADDR2LINE;
    const struct located_file *file = debug_file_of(library, question->binary);
    const struct tool *tool = toolbox_find(library->toolbox, kind, file->elf.machine);
    if (tool) {
        addr2line_begin(batch, tool, file->path, question);
        return true;
    }
    char *why = toolbox_describe_absence(library->toolbox, TOOL_ADDR2LINE, file->elf.machine);
    diag_print(library->settings->tools_optional ? DIAG_WARNINGS : DIAG_ERRORS,
               "cannot read the source lines of %s: %s", file->path, why);
    free(why);
    return false;
}

/* Without a word, the option would seem to do nothing. Most programs run some library that has no
 * lines, so only the binary with the most sampled places is worth one. */
static void tell_if_lines_are_missing(const struct profile *profile,
                                      const struct name_library *library)
{
    size_t *places = xcalloc(profile->binaries.count, sizeof *places);
    const struct binary *busiest = NULL;
    vec_for_each (const struct frame, frame, &profile->frames) {
        const struct binary *binary = profile->binaries.items[frame->binary];
        if (frame->is_return || binary->kind != BINARY_FILE || binary_is_bytecode(binary))
            continue;
        places[binary->id]++;
        if (!busiest || places[binary->id] > places[busiest->id])
            busiest = binary;
    }
    if (busiest && !debug_file_of(library, busiest->id))
        note("%s has no source lines; build it with -g, and pass the unstripped or debug file with "
             "--binaries",
             busiest->name);
    free(places);
}

bool source_lines_find(struct profile *profile, struct name_library *library, size_t first,
                       bool inlined)
{
    struct inquiry inquiry = {.profile = profile, .inlined = inlined};
    if (first == 0)
        tell_if_lines_are_missing(profile, library);
    for (size_t i = first; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (frame->address != NO_ADDRESS && debug_file_of(library, frame->binary))
            vec_push(&inquiry.questions, (struct question){frame->binary, (uint32_t)i,
                                                           frame->address - frame->is_return});
    }
    vec_sort(&inquiry.questions, compare_questions);

    bool ok = true;
    struct tool_batch batch = {0};
    for (size_t i = 0; i < inquiry.questions.count && ok; i++) {
        struct question *question = &inquiry.questions.items[i];
        bool is_first = i == 0 || question[-1].binary != question->binary;
        ok = !is_first || begin_run(&inquiry, library, &batch, question);
        if (ok && (is_first || question[-1].address != question->address))
            addr2line_ask(&batch, question->address);
    }
    tool_batch_run(&batch, "finding source lines", take_answers, &inquiry);

    vec_deinit(&inquiry.questions);
    vec_deinit(&inquiry.positions);
    buffer_deinit(&inquiry.text);
    return ok || library->settings->tools_optional;
}
