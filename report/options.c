#include "report/options.h"

#include "common/diag.h"
#include "report/input/ark/rows.h"

bool options_set_weight(void *field, const char *value, const char *option)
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

/* clang-format off */
static const struct cli_option table[] = {
    {.help = "Input and output"},
    {"input", 'i', "FILE", "a recording, as FILE above", cli_add_text, SHARED(files)},
    {"output", 'o', "FILE", "write the result here", cli_set_text, SHARED(output)},
    {"format", 0, "FORMAT", "text, json or csv; diff also has html; export has folded, svg, html, pprof, firefox, trace and lnt", cli_set_text, SHARED(format_name)},
    {"ark-layout", 0, "LAYOUT", "of an Ark trace, if it cannot be told: 32A to 64C", set_ark_layout, SHARED(input.ark_layout)},
    {"no-config", 0, NULL, "ignore thumbprof.conf, in this folder or above it", cli_set_flag, SHARED(no_config)},
    {"quiet", 'q', NULL, "print no notes", cli_set_flag, SHARED(quiet)},
    {"verbose", 'v', NULL, "tell which files and tools are tried", cli_set_flag, SHARED(verbose)},
    {"help", 'h', NULL, "print this", cli_set_flag, SHARED(help)},
    {"version", 0, NULL, "print the version", cli_set_flag, SHARED(version)},

    {.help = "Names and stacks"},
    {"sysroot", 0, "DIR", "the device's / on this machine; default $LNT_BINARY_CACHE_ROOT", cli_set_text, SHARED(symbols.sysroot)},
    {"symfs", 0, "DIR", "the same as --sysroot", cli_set_text, SHARED(symbols.sysroot)},
    {"binaries", 0, "DIR|FILE", "unstripped or debug files, matched by build id; repeatable", cli_add_text, SHARED(symbols.binaries)},
    {"objdump", 0, "TOOL", "the target's objdump, if it is not found", cli_set_text, SHARED(symbols.objdump)},
    {"kallsyms", 0, "FILE", "a copy of the device's /proc/kallsyms", cli_set_text, SHARED(symbols.kallsyms)},
    {"vmlinux", 'k', "FILE", "the device's kernel, with symbols", cli_set_text, SHARED(symbols.vmlinux)},
    {"join", 0, NULL, "guess the outer frames of cut stacks from other samples", cli_set_flag, SHARED(join)},
    {"no-cache", 0, NULL, "neither read nor write the symbol cache", cli_set_flag, SHARED(symbols.no_cache)},

    {.help = "Inlined code and source lines"},
    {"inline", 0, NULL, "add a frame for each inlined function", cli_set_flag, SHARED(inline_frames)},
    {"addr2line", 0, "TOOL", "the target's addr2line, if it is not found", cli_set_text, SHARED(symbols.addr2line)},

    {.help = "Filters (each takes a list with commas)"},
    {"event", 'e', "NAMES", "only these events; on big.LITTLE, cycles is the sum over clusters", cli_add_text, SHARED(filter.events)},
    {"comm", 'c', "NAMES", "only threads of these names", cli_add_text, SHARED(filter.comms)},
    {"comms", 0, "NAMES", NULL, cli_add_text, SHARED(filter.comms)},
    {"pid", 0, "PIDS", "only these processes", filter_add_numbers, SHARED(filter.pids)},
    {"tid", 0, "TIDS", "only these threads", filter_add_numbers, SHARED(filter.tids)},
    {"cpu", 'C', "CPUS", "only these CPUs, such as 0,2-3", filter_add_numbers, SHARED(filter.cpus)},
    {"time", 0, "A,B", "only these seconds, as script prints them; +A,+B count from the first sample", filter_set_time, SHARED(filter.time)},

    {.help = "Filters by code (each takes a list with commas)"},
    {"dso", 'd', "NAMES", "only these binaries, by path or file name", cli_add_text, SHARED(filter.dsos)},
    {"dsos", 0, "NAMES", NULL, cli_add_text, SHARED(filter.dsos)},
    {"symbol", 'S', "NAMES", "only these functions: full or short names, or patterns such as '*parse*'", cli_add_text, SHARED(filter.symbols)},
    {"symbols", 0, "NAMES", NULL, cli_add_text, SHARED(filter.symbols)},
};
/* clang-format on */

const struct cli shared_options = CLI_OF(table);

bool options_include(unsigned takes, const struct cli_option *row)
{
    unsigned heading = 0;

    for (; row > table; row--)
        heading += !row->name;
    return heading == 0 || (takes & BIT(heading));
}

static const char *const format_names[] = {"text", "json", "csv", "html"}; /* As in enum format. */

enum format options_find_format(const char *name)
{
    for (unsigned i = 0; i < COUNT_OF(format_names); i++)
        if (strcmp(name, format_names[i]) == 0)
            return (enum format)BIT(i);
    return 0;
}

char *options_list_formats(unsigned formats)
{
    struct buffer names = {0};

    for (unsigned i = 0; i < COUNT_OF(format_names); i++)
        if (formats & BIT(i))
            buffer_put_listed(&names, format_names[i]);
    return buffer_text(&names);
}
