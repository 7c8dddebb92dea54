#include "report/options.h"

#include "common/diag.h"
#include "report/host/host.h"
#include "report/input/ark/rows.h"
#include "report/views/view.h"

static bool set_weight(void *field, const char *value, const char *option)
{
    *(bool *)field = strcmp(value, "samples") == 0;
    if (!*(bool *)field && strcmp(value, "period") != 0)
        return fail("%s is period or samples, not '%s'", option, value);
    return true;
}

static bool set_ark_layout(void *field, const char *value, const char *option)
{
    if (!ark_layout_named(value))
        return fail("%s is 32A, 32B, 32C, 64A, 64B or 64C, not '%s'", option, value);
    return cli_set_text(field, value, option);
}

static bool clear_flag(void *field, const char *value, const char *option)
{
    (void)value, (void)option;
    *(bool *)field = false;
    return true;
}

#define AT(field) offsetof(struct options, field)

/* clang-format off */
static const struct cli_option table[] = {
    {.help = "Input and output"},
    {"input", 'i', "FILE", "a recording, as FILE above", cli_add_text, AT(files)},
    {"output", 'o', "FILE", "write the result here", cli_set_text, AT(output)},
    {"format", 0, "FORMAT", "text, json or csv; diff also has html; export has folded, svg, html, pprof, firefox and lnt", cli_set_text, AT(format)},
    {"ark-layout", 0, "LAYOUT", "of an Ark trace, if it cannot be told: 32A to 64C", set_ark_layout, AT(input.ark_layout)},
    {"quiet", 'q', NULL, "print no notes", cli_set_flag, AT(quiet)},
    {"verbose", 'v', NULL, "tell which files and tools are tried", cli_set_flag, AT(verbose)},
    {"help", 'h', NULL, "print this", cli_set_flag, AT(help)},
    {"version", 0, NULL, "print the version", cli_set_flag, AT(version)},

    {.help = "Names and stacks"},
    {"sysroot", 0, "DIR", "the device's / on this machine; default $LNT_BINARY_CACHE_ROOT", cli_set_text, AT(symbols.sysroot)},
    {"symfs", 0, "DIR", "the same as --sysroot", cli_set_text, AT(symbols.sysroot)},
    {"binaries", 0, "DIR|FILE", "unstripped or debug files, matched by build id; repeatable", cli_add_text, AT(symbols.binaries)},
    {"objdump", 0, "TOOL", "the target's objdump, if it is not found", cli_set_text, AT(symbols.objdump)},
    {"addr2line", 0, "TOOL", "the target's addr2line, if it is not found", cli_set_text, AT(symbols.addr2line)},
    {"kallsyms", 0, "FILE", "a copy of the device's /proc/kallsyms", cli_set_text, AT(symbols.kallsyms)},
    {"vmlinux", 'k', "FILE", "the device's kernel, with symbols", cli_set_text, AT(symbols.vmlinux)},
    {"inline", 0, NULL, "add a frame for each inlined function", cli_set_flag, AT(inline_frames)},
    {"join", 0, NULL, "guess the outer frames of cut stacks from other samples", cli_set_flag, AT(join)},
    {"no-cache", 0, NULL, "neither read nor write the symbol cache", cli_set_flag, AT(symbols.no_cache)},

    {.help = "Filters (each takes a list with commas)"},
    {"event", 'e', "NAMES", "only these events", cli_add_text, AT(filter.events)},
    {"comm", 'c', "NAMES", "only threads of these names", cli_add_text, AT(filter.comms)},
    {"comms", 0, "NAMES", NULL, cli_add_text, AT(filter.comms)},
    {"pid", 0, "PIDS", "only these processes", filter_add_numbers, AT(filter.pids)},
    {"tid", 0, "TIDS", "only these threads", filter_add_numbers, AT(filter.tids)},
    {"cpu", 'C', "CPUS", "only these CPUs, such as 0,2-3", filter_add_numbers, AT(filter.cpus)},
    {"dso", 'd', "NAMES", "only these binaries, by path or file name", cli_add_text, AT(filter.dsos)},
    {"dsos", 0, "NAMES", NULL, cli_add_text, AT(filter.dsos)},
    {"symbol", 'S', "NAMES", "only these functions", cli_add_text, AT(filter.symbols)},
    {"symbols", 0, "NAMES", NULL, cli_add_text, AT(filter.symbols)},
    {"time", 0, "A,B", "only these seconds, as script prints them; +A,+B count from the first sample", filter_set_time, AT(filter.time)},

    {.help = "Views"},
    {"sort", 's', "KEYS", "top: what makes a row, of comm, pid, tid, cpu, dso, symbol and srcline; for branches dso_from, symbol_from, dso_to and symbol_to", cli_set_text, AT(sort)},
    {"branch-stack", 'b', NULL, "top: count branches by source and target", cli_set_flag, AT(branches)},
    {"children", 0, NULL, "top, diff: add to each function what it calls", cli_set_flag, AT(children)},
    {"no-children", 0, NULL, NULL, clear_flag, AT(children)},
    {"callers", 0, NULL, "tree: go from each function to its callers", cli_set_flag, AT(callers)},
    {"callees", 0, NULL, "tree: go from each function to what it calls (the default)", clear_flag, AT(callers)},
    {"limit", 0, "N", "show at most N rows or functions", cli_set_integer, AT(limit)},
    {"percent-limit", 0, "P", "hide what has less than P percent", cli_set_number, AT(percent_limit)},
    {"source", 0, "DIR|OLD=NEW", "annotate, html: show source from DIR, or with a path's OLD start changed to NEW; repeatable", cli_add_text, AT(source)},
    {"full", 0, NULL, "annotate: do not fold cold code", cli_set_flag, AT(full)},
    {"fail-above", 0, "PERCENT", "diff: exit 3 if a function's share grew by so many points, beyond sampling noise", cli_set_number, AT(fail_above)},
    {"absolute", 0, NULL, "diff: --fail-above also limits the total cost", cli_set_flag, AT(absolute)},
    {"weight", 0, "period|samples", "export: what a stack weighs; default period", set_weight, AT(weigh_samples)},
};
/* clang-format on */

static const struct cli cli = {table, COUNT_OF(table), false};

static const struct view *find_view(const char *name)
{
    for (const struct view *view = views; view->name; view++)
        if (strcmp(view->name, name) == 0)
            return view;
    return NULL;
}

/* However the paths are spelt. A copy with the same time is spared too, which does no harm. */
static bool are_one_file(const char *path, const char *other_path)
{
    struct host_file_status one = host_status(path, true), other = host_status(other_path, true);
    return one.kind == HOST_REGULAR && other.kind == HOST_REGULAR && one.size == other.size &&
           one.modified == other.modified;
}

/* Ahead of a file, a bare word that names none was meant as a view. */
static bool check_first_operand(const char *word)
{
    if (find_view(word) || strpbrk(word, "./\\-") || host_status(word, false).kind != HOST_MISSING)
        return true;

    struct buffer names = {0};
    for (const struct view *view = views; view->name; view++)
        buffer_format(&names, "%s%s", names.size ? ", " : "", view->name);
    (void)fail("'%s' is neither a file nor a view; the views are %s", word, buffer_text(&names));
    buffer_deinit(&names);
    return false;
}

static bool take_operands(struct options *options, const cli_list *operands)
{
    size_t from_standard_input = 0;

    if (operands->count && operands->count + options->files.count > 1 &&
        !check_first_operand(operands->items[0]))
        return false;
    options->view = operands->count ? find_view(operands->items[0]) : NULL;
    for (size_t i = options->view ? 1 : 0; i < operands->count; i++)
        vec_push(&options->files, operands->items[i]);
    if (!options->view)
        options->view = &views[0];
    if (options->files.count == 0)
        vec_push(&options->files, "perf.data");

    vec_for_each (const char *const, file, &options->files) {
        from_standard_input += strcmp(*file, "-") == 0;
        if (options->output && are_one_file(*file, options->output))
            return fail("-o %s would replace the recording; choose another name", options->output);
    }
    return from_standard_input <= 1 || fail("standard input can be read only once");
}

bool options_init(struct options *options, char **arguments)
{
    cli_list operands = {0};

    *options = (struct options){
        .symbols.sysroot = host_environment("LNT_BINARY_CACHE_ROOT"),
        .percent_limit = -1,
        .fail_above = -1,
    };
    bool ok = cli_parse(&cli, arguments, options, &operands) && take_operands(options, &operands);
    options->input.sysroot = options->symbols.sysroot;
    vec_deinit(&operands);

    /* A gate that is silently ignored would pass every build. */
    if (ok && options->fail_above >= 0 && options->view->run != diff_run)
        return fail("--fail-above belongs to diff: report diff BEFORE AFTER --fail-above PERCENT");
    return ok;
}

void options_deinit(struct options *options)
{
    vec_deinit(&options->files);
    vec_deinit(&options->symbols.binaries);
    vec_deinit(&options->source);
    filter_settings_deinit(&options->filter);
}

void options_print_help(void)
{
    puts("Usage: report [VIEW] [OPTIONS] [FILE...]\n"
         "\n"
         "Shows where a recorded program spent its time. FILE is from record, Linux perf, hiperf,\n"
         "simpleperf or Ark, plain or gzipped. It defaults to perf.data, - is standard input, and\n"
         "several are merged.\n"
         "\n"
         "VIEW is one of:");
    for (const struct view *view = views; view->name; view++)
        printf("  %-10s%s\n", view->name, view->summary);
    cli_print_options(&cli, stdout);
    puts("\n"
         "Examples:\n"
         "  report --sysroot rootfs --binaries build\n"
         "  report tree --callers --symbol memcpy\n"
         "  report annotate --symbol decode_frame --source src\n"
         "  report diff before.data after.data --fail-above 2\n"
         "  report export --format html -o profile.html\n"
         "  ssh device record -g -o - ./app | report -\n"
         "\n"
         "Exit status: 0 on success, 1 on failure, 2 on bad usage, 3 if --fail-above is passed.");
}
