#include "record/options.h"

#include <ctype.h>
#include <string.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/perf/format.h"
#include "record/system/clock.h"

enum {
    UNWIND_COPY_SIZE = 32768,
    DWARF_COPY_SIZE = 8192,
    RING_SIZE_MAX = 1 << 30,
    SECONDS_MAX = 1000000000,
};

struct choice {
    const char *name;
    int value;
};

static const struct choice call_graphs[] = {
    {"unwind", CALL_GRAPH_UNWIND},
    {"dwarf", CALL_GRAPH_DWARF},
    {"fp", CALL_GRAPH_FRAME_POINTERS},
    {0},
};

static const struct choice clocks[] = {
    {"monotonic", CLOCK_MONOTONIC},
    {"mono", CLOCK_MONOTONIC},
    {"monotonic_raw", CLOCK_MONOTONIC_RAW},
    {"raw", CLOCK_MONOTONIC_RAW},
    {"boottime", CLOCK_BOOTTIME},
    {"realtime", CLOCK_REALTIME},
    {"perf", CLOCK_PERF},
    {0},
};

static const struct choice branch_kinds[] = {
    {"u", BRANCH_USER}, {"k", BRANCH_KERNEL}, {"any", BRANCH_ANY}, {"any_call", 16},
    {"any_ret", 32},    {"ind_call", 64},     {"cond", 1024},      {0},
};

/* Takes the word before the next comma. */
static bool take_choice(const struct choice *choices, const char **text, int *value)
{
    size_t length = strcspn(*text, ",");

    for (; choices->name; choices++) {
        if (strlen(choices->name) == length && strncasecmp(choices->name, *text, length) == 0) {
            *text += length;
            *value = choices->value;
            return true;
        }
    }
    return false;
}

/* A number with no suffix counts in `unit`. 0 if there is none, or it is too large. */
static uint64_t take_size(const char **text, uint64_t unit)
{
    static const char suffixes[] = "BKMG";
    char *end;

    if (!isdigit((unsigned char)**text))
        return 0;
    uint64_t number = strtoull(*text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (suffix) {
        unit = BIT(10 * (suffix - suffixes));
        end += end[1] == 'B' && unit > 1 ? 2 : 1;
    }
    *text = end;
    return number < INT64_MAX / unit ? number * unit : 0;
}

static bool take_comma(const char **text)
{
    if (**text != ',')
        return false;
    ++*text;
    return true;
}

static bool set_size(void *field, const char *value, const char *option)
{
    const char *rest = value;

    *(uint64_t *)field = take_size(&rest, 1);
    return (*(uint64_t *)field && !*rest) ||
           fail("%s needs a size such as 500K or 20M, not '%s'", option, value);
}

static bool set_positive(void *field, const char *value, const char *option)
{
    return cli_set_integer(field, value, option) &&
           ((*(uint64_t *)field > 0 && *(uint64_t *)field <= INT64_MAX) ||
            fail("%s needs a number from 1 to 2^63 - 1, not '%s'", option, value));
}

static bool set_frequency(void *field, const char *value, const char *option)
{
    *(uint64_t *)field = UINT64_MAX;
    return strcmp(value, "max") == 0 || set_positive(field, value, option);
}

static bool set_seconds(void *field, const char *value, const char *option)
{
    double seconds;

    if (!cli_set_number(&seconds, value, option))
        return false;
    if (seconds < 0.001 || seconds > SECONDS_MAX)
        return fail("%s needs 0.001 to %d seconds, not '%s'", option, SECONDS_MAX, value);
    *(uint64_t *)field = (uint64_t)(seconds * SECOND);
    return true;
}

static bool add_ids(void *field, const char *value, const char *option)
{
    const char *rest = value;

    do {
        char *end;
        long long id = strtoll(rest, &end, 10);
        if (id < 1 || id > INT32_MAX || (*end && *end != ',' && !isspace((unsigned char)*end)))
            return fail("%s needs ids such as 412 or 412,413, not '%s'", option, value);
        vec_push((id_list *)field, (int32_t)id);
        rest = end;
    } while (*rest++); /* pidof(1) puts spaces between them, and pgrep(1) line ends. */
    return true;
}

/* A name may have spaces, or start with a digit. */
static bool add_processes(void *field, const char *value, const char *option)
{
    struct options *options = field;
    bool ok = true;

    do {
        size_t length = strcspn(value, ",");
        char *item = xstrndup(value, length);
        if (item[strspn(item, "0123456789+- \n")]) {
            vec_push(&options->process_names, item);
        } else {
            ok = add_ids(&options->pids, item, option);
            free(item);
        }
        value += length;
    } while (ok && *value++);
    return ok;
}

static bool add_filter(void *field, const char *value, const char *option)
{
    struct event_options *events = field;

    if (events->names.count == 0)
        return fail("%s is for the tracepoint before it: give -e first", option);
    vec_push(&events->filters, (struct event_filter){events->names.count - 1, value});
    return true;
}

static bool set_cpus(void *field, const char *value, const char *option)
{
    return cpu_set_parse(field, value) ||
           fail("%s needs CPUs such as 0 or 0,2-3, not '%s'", option, value);
}

static bool set_call_graph(void *field, const char *value, const char *option)
{
    const char *rest = value ? value : "unwind";
    int method = CALL_GRAPH_NONE;

    bool known = take_choice(call_graphs, &rest, &method);
    uint64_t size = method == CALL_GRAPH_UNWIND ? UNWIND_COPY_SIZE : DWARF_COPY_SIZE;
    if (method != CALL_GRAPH_FRAME_POINTERS && take_comma(&rest))
        size = ALIGN_UP(take_size(&rest, 1), 8);
    if (!known || *rest)
        return fail("%s needs unwind[,BYTES], dwarf[,BYTES] or fp, not '%s'", option, value);
    if (size == 0 || size > RECORD_SIZE_MAX)
        return fail("%s %s: the kernel copies 8 to %d bytes", option, value, RECORD_SIZE_MAX);
    *(struct stack_options *)field =
        (struct stack_options){(enum call_graph)method, (uint32_t)size};
    return true;
}

/* As in perf, -g does not undo a --call-graph before it. */
static bool set_stacks(void *field, const char *value, const char *option)
{
    return ((struct stack_options *)field)->method || set_call_graph(field, value, option);
}

static bool set_branch_filter(void *field, const char *value, const char *option)
{
    const char *rest = value ? value : "any";
    uint64_t *filter = field;

    do {
        int kind;
        if (!take_choice(branch_kinds, &rest, &kind))
            return fail("%s needs some of any, any_call, any_ret, ind_call, cond, u, k, not '%s'",
                        option, value);
        *filter |= (uint64_t)kind;
    } while (take_comma(&rest));
    if (*filter < BRANCH_ANY)
        *filter |= BRANCH_ANY;
    return true;
}

static bool set_clock(void *field, const char *value, const char *option)
{
    const char *rest = strncasecmp(value, "CLOCK_", 6) == 0 ? value + 6 : value;

    return (take_choice(clocks, &rest, field) && !*rest) ||
           fail("%s needs monotonic, monotonic_raw, boottime, realtime or perf, not '%s'", option,
                value);
}

static bool take_ring_size(const char **text, size_t *size)
{
    uint64_t wanted = take_size(text, machine_page_size());

    for (*size = machine_page_size(); *size < MIN(wanted, RING_SIZE_MAX);)
        *size *= 2;
    return wanted > 0 && wanted <= RING_SIZE_MAX;
}

static bool set_rings(void *field, const char *value, const char *option)
{
    struct ring_sizes *sizes = field;
    const char *rest = value;

    return (take_ring_size(&rest, &sizes->data) &&
            (!take_comma(&rest) || take_ring_size(&rest, &sizes->aux)) && !*rest) ||
           fail("%s needs a number of pages or a size up to 1G, not '%s'", option, value);
}

static bool set_gzip_level(void *field, const char *value, const char *option)
{
    if (value && (value[0] < '1' || value[0] > '9' || value[1]))
        return fail("%s takes a level from 1 to 9, not '%s'", option, value);
    *(int *)field = value ? value[0] - '0' : 1;
    return true;
}

#define AT(member) offsetof(struct options, member)

static const struct cli_option table[] = {
    {.help = "What to watch (without these, COMMAND with its threads and children)"},
    {"pid", 'p', "PIDS|NAMES", "running processes, and what they start", add_processes, 0},
    {"tid", 't', "TIDS", "running threads", add_ids, AT(tids)},
    {"all-cpus", 'a', NULL, "the whole system", cli_set_flag, AT(all_tasks)},
    {"cpu", 'C', "CPUS", "all that runs on these CPUs, such as 0,2-3", set_cpus, AT(cpus)},

    {.help = "What to sample"},
    {"event", 'e', "EVENTS", "see --list (default: cycles, else cpu-clock)", cli_add_text,
     AT(events.names)},
    {"filter", 0, "EXPRESSION", "for the tracepoints before it, such as 'pid != 0'", add_filter,
     AT(events)},
    {"freq", 'F', "HZ", "samples a second, or max (default: 1000)", set_frequency, AT(frequency)},
    {"count", 'c', "PERIOD", "one sample every PERIOD events", set_positive, AT(period)},
    {NULL, 'g', NULL, "call stacks: --call-graph unwind,32768", set_stacks, AT(stacks)},
    {"call-graph", 0, "METHOD", "unwind[,BYTES], dwarf[,BYTES] or fp", set_call_graph, AT(stacks)},
    {"off-cpu", 0, NULL, "also where threads block, and for how long", cli_set_flag, AT(off_cpu)},
    {"sched", 0, NULL, "--off-cpu, with wakers and waits for a CPU", cli_set_flag, AT(sched)},
    {"branch-any", 'b', NULL, "the last branches taken", set_branch_filter, AT(branch_filter)},
    {"branch-filter", 'j', "KINDS", "only such branches, as in any_call,u", set_branch_filter,
     AT(branch_filter)},
    {"clockid", 'k', "CLOCK", "the samples' clock (default: monotonic)", set_clock, AT(clock)},
    {"mmap-pages", 'm', "PAGES[,AUX]", "the size of each CPU's ring", set_rings, AT(rings)},

    {.help = "When and where"},
    {"output", 'o', "FILE", "default: perf.data; - is standard output", cli_set_text, AT(output)},
    {NULL, 'z', "[LEVEL]", "gzip while recording (default level: 1)", set_gzip_level,
     AT(gzip_level)},
    {"duration", 0, "SECONDS", "stop after this time", set_seconds, AT(duration)},
    {"max-size", 0, "SIZE", "stop at this size, such as 20M", set_size, AT(max_size)},
    {"paused", 0, NULL, "start paused; SIGUSR1 resumes and pauses", cli_set_flag, AT(paused)},
    {"last", 0, "SECONDS", "keep only the end; write on SIGUSR2 and at exit", set_seconds,
     AT(last)},

    {.help = "Instead of recording"},
    {"count-only", 0, NULL, "count events and print the totals", cli_set_flag, AT(count_only)},
    {"interval", 0, "SECONDS", "print the counts this often", set_seconds, AT(interval)},
    {"list", 0, NULL, "list the events that open here", cli_set_flag, AT(list)},
    {"check", 0, NULL, "tell what this device can do", cli_set_flag, AT(check)},

    {.help = "Other"},
    {"quiet", 'q', NULL, "print only warnings and errors", cli_set_flag, AT(quiet)},
    {"help", 'h', NULL, "print this help", cli_set_flag, AT(help)},
    {"version", 0, NULL, "print the version", cli_set_flag, AT(version)},
};

static const struct cli cli = {table, COUNT_OF(table), .first_operand_ends_options = true};

static bool names_tasks(const struct options *options)
{
    return options->pids.count || options->process_names.count || options->tids.count;
}

static bool check_together(const struct options *options)
{
    bool wants_samples = options->frequency || options->period || options->stacks.method ||
                         options->off_cpu || options->branch_filter || options->last ||
                         options->max_size || options->gzip_level;
    const struct {
        bool broken;
        const char *rule;
    } rules[] = {
        {!options->command.count && !names_tasks(options) && !options->all_tasks,
         "nothing to record: give a command, -p PID or -a; --help has more"},
        {names_tasks(options) && options->all_tasks,
         "-a watches every task: leave it out, or -p and -t"},
        {options->frequency && options->period, "-F and -c both set the rate: give one of them"},
        {options->interval && !options->count_only, "--interval needs --count-only"},
        {options->count_only && wants_samples,
         "--count-only takes no samples: leave out the options that describe or store them"},
        {options->output && !*options->output, "-o needs a file name"},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].broken)
            return fail("%s", rules[i].rule);
    return true;
}

bool options_parse(struct options *options, char **arguments)
{
    *options = (struct options){.arguments = arguments, .clock = CLOCK_MONOTONIC};
    if (!cli_parse(&cli, arguments + 1, options, &options->command))
        return false;
    if (options->help || options->version || options->list || options->check)
        return true;

    vec_push(&options->command, NULL);
    options->command.count--;
    if (cpu_set_count(&options->cpus) && !names_tasks(options))
        options->all_tasks = true;
    options->off_cpu |= options->sched;
    /* Every thread blocks in the scheduler: only its stack says why. */
    if (options->off_cpu)
        set_stacks(&options->stacks, NULL, "--off-cpu");
    return check_together(options);
}

void options_deinit(struct options *options)
{
    vec_deinit(&options->command);
    vec_deinit(&options->pids);
    vec_free_all(&options->process_names);
    buffer_deinit(&options->unwatched_children);
    vec_deinit(&options->tids);
    vec_deinit(&options->events.names);
    vec_deinit(&options->events.filters);
}

void options_print_help(void)
{
    puts("Usage: record [OPTIONS] [--] COMMAND...\n"
         "       record [OPTIONS] -p PIDS|NAMES | -t TIDS | -a\n"
         "Samples where programs spend their time, into a file that `report` reads.");
    cli_print_options(&cli, stdout);
    puts("\nExamples:\n"
         "  record -g ./app                   a command, with call stacks\n"
         "  record -g -p 412 --duration 10    ten seconds of a running process\n"
         "  record -g -a --last 5             the five seconds before each SIGUSR2\n"
         "  record --off-cpu ./app            where it waits\n"
         "  record --sched ./app              why it stalls: see `report waits`\n"
         "  ssh device record -g -z -o - ./app | report -");
    puts("\nExit status: COMMAND's; 0 after --duration or --max-size; 125 if recording failed;\n"
         "126 or 127 if COMMAND could not be run.");
}
