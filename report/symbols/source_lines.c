#include "report/symbols/source_lines.h"

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/symbols/line_finder.h"
#include "report/symbols/tools/spelling.h"

/* An inlined function that waits for c++filt. Those of one frame follow each other, outermost
 * first. */
struct inlined_step {
    uint32_t frame, line;
    const char *name, *file;
};

struct inquiry {
    struct profile *profile;
    bool inlined;
    VEC(struct inlined_step) steps;
    struct buffer text, spelling;
};

/* NULL for no text. */
static const char *keep(struct inquiry *inquiry, struct span text)
{
    inquiry->text.size = 0;
    buffer_put(&inquiry->text, text.data, text.size);
    return text.size ? profile_string(inquiry->profile, buffer_text(&inquiry->text)) : NULL;
}

static void set_line(struct frame *frame, const char *file, uint32_t line)
{
    frame->file = file;
    frame->line = file ? line : 0;
}

/* GNU's addr2line calls an inlined C++ function that has no linkage name after the real function.
 */
static bool is_misnamed(const source_positions *positions, size_t level)
{
    struct span name = positions->items[level].function, real = vec_last(positions)->function;
    return level == 0 && name.size == real.size && memcmp(name.data, real.data, name.size) == 0 &&
           !text_ends_with(vec_last(positions)->file, ".c");
}

static void take_answer(void *context, const struct line_question *question,
                        const source_positions *positions)
{
    struct inquiry *inquiry = context;
    uint32_t frame = (uint32_t)question->subject;
    size_t level = inquiry->inlined ? positions->count - 1 : 0;

    set_line(&inquiry->profile->frames.items[frame], keep(inquiry, positions->items[level].file),
             positions->items[level].line);
    while (level-- > 0) {
        const struct source_position *position = &positions->items[level];
        if (!position->function.size || is_misnamed(positions, level))
            continue;
        const char *name = keep(inquiry, spelling_of(position->function, &inquiry->spelling));
        vec_push(&inquiry->steps,
                 (struct inlined_step){frame, position->line, name, keep(inquiry, position->file)});
    }
}

/* Returns whether a packed recording has the frame's lines. */
static bool take_packed(struct inquiry *inquiry, const struct name_library *library, uint32_t id)
{
    struct frame *frame = &inquiry->profile->frames.items[id];
    const struct packed_place *place =
        name_library_packed(library, inquiry->profile->binaries.items[frame->binary],
                            frame->location - frame->is_return);

    if (!place || !place->steps[place->step_count - 1].file[0])
        return false;
    const struct packed_step *end = place->steps + place->step_count;
    const struct packed_step *step = inquiry->inlined ? place->steps : end - 1;
    set_line(frame, keep(inquiry, text_of(step->file)), step->line);
    while (++step < end)
        vec_push(&inquiry->steps, (struct inlined_step){id, step->line, step->function,
                                                        keep(inquiry, text_of(step->file))});
    return true;
}

static void add_inlined_frames(const struct inquiry *inquiry, struct name_library *library)
{
    struct profile *profile = inquiry->profile;
    uint32_t outer = NO_ID;

    vec_for_each (const struct inlined_step, step, &inquiry->steps)
        demangler_add(&library->demangler, step->name);
    name_library_demangle(library);
    vec_for_each (const struct inlined_step, step, &inquiry->steps) {
        struct function function = {demangler_result(&library->demangler, step->name),
                                    profile->frames.items[step->frame].binary, .named = true,
                                    .inlined = true, .address = NO_ADDRESS};
        if (step == inquiry->steps.items || step[-1].frame != step->frame)
            outer = step->frame;
        outer = profile_add_inlined(profile, outer, profile_function(profile, function));
        set_line(&profile->frames.items[outer], step->file, step->line);
    }
}

static bool has_lines(const struct name_library *library, uint32_t binary)
{
    return binary < library->of_binary.count && library->of_binary.items[binary] &&
           library->of_binary.items[binary]->has_lines;
}

/* Without a word, the option would seem to do nothing. Most programs run some library that has no
 * lines, so only the binary with the most sampled places is worth one. */
static void tell_if_lines_are_missing(const struct profile *profile,
                                      const struct name_library *library)
{
    size_t *places = xcalloc(profile->binaries.count, sizeof *places);
    const struct binary *busiest = NULL;
    bool has_packed_lines = false;
    vec_for_each (const struct frame, frame, &profile->frames) {
        const struct binary *binary = profile->binaries.items[frame->binary];
        if (frame->is_return || binary->kind != BINARY_FILE || binary_is_bytecode(binary))
            continue;
        places[binary->id]++;
        has_packed_lines |= frame->file != NULL;
        if (!busiest || places[binary->id] > places[busiest->id])
            busiest = binary;
    }
    if (busiest && !has_packed_lines && !has_lines(library, busiest->id))
        note("%s has no source lines; build it with -g, and pass the unstripped or debug file with "
             "--binaries",
             busiest->name);
    free(places);
}

bool source_lines_find(struct profile *profile, struct name_library *library, size_t first,
                       bool inlined)
{
    struct inquiry inquiry = {.profile = profile, .inlined = inlined};
    struct line_finder finder = {library->locator, library->toolbox,
                                 inlined,          library->settings->tools_optional,
                                 take_answer,      .context = &inquiry};

    for (uint32_t i = (uint32_t)first; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (take_packed(&inquiry, library, i) || frame->address == NO_ADDRESS ||
            !has_lines(library, frame->binary))
            continue;
        /* A demangled name has its parameters. */
        bool is_cplusplus = strchr(profile_frame_function(profile, i)->name, '(');
        vec_push(&finder.questions,
                 (struct line_question){profile->binaries.items[frame->binary],
                                        frame->address - frame->is_return, i, is_cplusplus});
    }
    if (first == 0)
        tell_if_lines_are_missing(profile, library);
    bool ok = line_finder_run(&finder);
    add_inlined_frames(&inquiry, library);

    vec_deinit(&inquiry.steps);
    buffer_deinit(&inquiry.text);
    buffer_deinit(&inquiry.spelling);
    return ok;
}
