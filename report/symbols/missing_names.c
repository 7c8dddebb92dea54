#include "report/symbols/missing_names.h"

#include "common/memory.h"
#include "common/text.h"

/* The note is one line, so it lists only so much. */
enum { MOST_CAUSES = 6, MOST_BINARIES_PER_CAUSE = 6 };

struct gap {
    const struct name_sources *sources;
    uint64_t samples; /* That fell in its nameless code. */
    bool in_stacks;
    char *cause; /* The reason and the remedy; NULL once it has been told. */
};

typedef VEC(struct gap) gap_list;

enum name_origin missing_names_origin(const struct name_sources *sources)
{
    if (sources->files.debug)
        return sources->stripped ? ORIGIN_STRIPPED_FILE : ORIGIN_WHOLE_FILE;
    if (!sources->stored.count)
        return sources->packed_origin;
    return sources->binary->recording->stores_symbols ? ORIGIN_OUR_RECORDER : ORIGIN_OTHER_RECORDER;
}

static char *cause_in_kernel(const struct name_library *library, const struct name_sources *sources)
{
    struct kernel_list *list = sources->kernel_list;
    if (list)
        background_wait(&list->reader);
    if (list && list->path && !list->symbols.table.symbols.count)
        return xformat("%s has no addresses, or only zeros; copy /proc/kallsyms as root and pass "
                       "it with --kallsyms",
                       list->path);
    if (list && list->path)
        return xformat("not in %s; pass --kallsyms a copy from the recorded boot", list->path);
    const char *refusal = locator_refusal(library->locator, sources->binary);
    if (refusal && sources->binary->kind == BINARY_KERNEL)
        return xformat("%s; pass the matching --vmlinux, or --kallsyms", refusal);
    if (sources->binary->kind == BINARY_MODULE)
        return xformat(
            "%s; pass the device's /proc/kallsyms from the recorded boot with --kallsyms%s",
            refusal ? refusal : "no kernel symbols",
            locator_find(library->locator, sources->binary).debug
                ? ""
                : ", or its .ko file with --binaries");
    return xstrdup("no kernel symbols; pass the device's /proc/kallsyms with --kallsyms, or "
                   "--vmlinux");
}

static char *cause_of(const struct name_library *library, const struct name_sources *sources)
{
    const struct binary *binary = sources->binary;
    if (sources->trouble)
        return xstrdup(sources->trouble);
    if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE)
        return cause_in_kernel(library, sources);
    if (binary->kind == BINARY_ANONYMOUS)
        return xstrdup(
            "JIT code; have the runtime write perf-PID.map, as node --perf-basic-prof does, "
            "and record again or put that in tmp/ under --sysroot");
    if (binary->kind == BINARY_UNKNOWN)
        return xstrdup("in no recorded mapping");
    enum name_origin origin = missing_names_origin(sources);
    if (binary->kind == BINARY_VDSO && origin >= ORIGIN_STRIPPED_FILE)
        return xstrdup("stripped; pass the kernel's vdso.so.dbg with --binaries");
    const char *refusal = locator_refusal(library->locator, binary);
    if (origin == ORIGIN_STRIPPED_FILE && refusal)
        return xformat("stripped, and %s; pass the matching file with --binaries", refusal);
    if (origin == ORIGIN_STRIPPED_FILE)
        return xstrdup("stripped; pass unstripped or debug files with --binaries, such as those "
                       "of a -dbg package");
    if (origin == ORIGIN_WHOLE_FILE)
        return xstrdup("no symbol covers that code");

    struct absence absence = locator_explain(library->locator, binary);
    /* Our recorder found no name in the device's file, so a copy of that would not help. */
    if (!refusal && origin == ORIGIN_OUR_RECORDER)
        return xstrdup("stripped on the device; pass unstripped or debug files with --binaries, or "
                       "the file itself if it has MiniDebugInfo");
    return xformat("%s; %s", absence.reason, absence.remedy);
}

/* Returns the number of all samples. */
static uint64_t count_nameless(const struct profile *profile, struct gap *of_binary)
{
    uint64_t total = 0;
    vec_for_each (struct bucket, bucket, &profile->buckets) {
        const struct function *leaf =
            profile_frame_function(profile, profile_stack_at(profile, bucket->stack).frames[0]);
        total += bucket->weight.samples;
        if (!leaf->named)
            of_binary[leaf->binary].samples += bucket->weight.samples;
    }
    vec_for_each (struct frame, frame, &profile->frames)
        if (frame->is_return && frame->function != NO_ID &&
            !profile->functions.items[frame->function].named)
            of_binary[frame->binary].in_stacks = true;
    return total;
}

static bool is_c_library(const struct binary *binary)
{
    struct span name = text_of(binary->name);
    return text_starts_with(name, "libc.so") || text_starts_with(name, "libc-") ||
           text_starts_with(name, "libpthread") || text_starts_with(name, "ld-");
}

/* Nearly every stack passes through a static function of the C library, which is no news unless
 * that is missing altogether. */
static bool is_worth_telling(const struct gap *gap)
{
    const struct name_sources *sources = gap->sources;
    if (gap->samples)
        return true;
    if (!gap->in_stacks || sources->binary->kind != BINARY_FILE)
        return false;
    enum name_origin origin = missing_names_origin(sources);
    return origin == ORIGIN_NONE || (origin != ORIGIN_WHOLE_FILE && !is_c_library(sources->binary));
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return a->samples != b->samples ? ORDER(b->samples, a->samples)
                                    : ORDER(a->sources->binary->id, b->sources->binary->id);
}

static void put_share(struct buffer *note, uint64_t samples, uint64_t total)
{
    double percent = 100 * (double)samples / (double)MAX(total, 1);
    if (samples && percent < 0.05)
        buffer_format(note, "<0.1%%");
    else
        buffer_format(note, "%.1f%%", percent);
}

/* Tells of the first gap, and of the later ones that have the same cause. */
static void put_cause(struct buffer *note, struct gap *first, const struct gap *end, uint64_t total)
{
    char *cause = first->cause;
    size_t count = 0;
    first->cause = NULL;
    for (struct gap *gap = first; gap < end; gap++) {
        if (gap != first && (!gap->cause || strcmp(gap->cause, cause) != 0))
            continue;
        free(gap->cause);
        gap->cause = NULL;
        if (count++ >= MOST_BINARIES_PER_CAUSE)
            continue;

        buffer_format(note, "%s%s ", gap == first ? "" : ", ", gap->sources->binary->name);
        if (gap->sources->binary->kind == BINARY_ANONYMOUS)
            buffer_format(note, "of process %d ", (int)gap->sources->binary->pid);
        if (gap->samples)
            put_share(note, gap->samples, total);
        else
            buffer_format(note, "as a caller");
    }
    if (count > MOST_BINARIES_PER_CAUSE)
        buffer_format(note, " and %zu more", count - MOST_BINARIES_PER_CAUSE);
    buffer_format(note, " (%s)", cause);
    free(cause);
}

static char *write_note(gap_list *gaps, uint64_t total)
{
    uint64_t nameless = 0;
    vec_for_each (struct gap, gap, gaps)
        nameless += gap->samples;

    struct buffer note = {0};
    buffer_format(&note, "names are missing");
    if (nameless) {
        buffer_format(&note, " for ");
        put_share(&note, nameless, total);
        buffer_format(&note, " of samples");
    }

    size_t causes = 0, untold = 0;
    vec_for_each (struct gap, gap, gaps) {
        if (gap->cause && causes < MOST_CAUSES) {
            buffer_format(&note, "%s", causes++ ? "; " : ": ");
            put_cause(&note, gap, gaps->items + gaps->count, total);
        }
        untold += gap->cause != NULL;
        free(gap->cause);
    }
    if (untold)
        buffer_format(&note, "; and %zu more (-v lists what was tried)", untold);
    return buffer_text(&note);
}

char *missing_names_describe(const struct name_library *library)
{
    struct gap *of_binary = xcalloc(library->profile->binaries.count, sizeof *of_binary);
    uint64_t total = count_nameless(library->profile, of_binary);

    gap_list gaps = {0};
    for (size_t i = 0; i < library->of_binary.count && total; i++) {
        struct gap *gap = &of_binary[i];
        gap->sources = library->of_binary.items[i];
        if (gap->sources && is_worth_telling(gap)) {
            gap->cause = cause_of(library, gap->sources);
            vec_push(&gaps, *gap);
        }
    }
    vec_sort(&gaps, compare_largest_first);

    char *note = gaps.count ? write_note(&gaps, total) : NULL;
    vec_deinit(&gaps);
    free(of_binary);
    return note;
}
