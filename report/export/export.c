#include "report/export/export.h"

#include "common/diag.h"
#include "report/views/view.h"

enum {
    IS_BINARY = 1 << 0,
    TELLS_WHAT_IS_MISSING = 1 << 1, /* So it is worth having even without an objdump. */
};

struct exporter {
    const char *name;
    const char *suffix; /* Of an output file, which then needs no --format. */
    unsigned needs;
    unsigned traits;
    void (*write)(struct analysis *analysis, struct output *out);
};

static const struct exporter exporters[] = {
    {"folded", ".folded", NEED_STACKS, 0, folded_write},
    {"svg", ".svg", NEED_STACKS, 0, svg_write},
    {"html", ".html", NEED_STACKS | NEED_TIMELINE, TELLS_WHAT_IS_MISSING, html_write},
    {"pprof", ".pb.gz", NEED_STACKS | NEED_TIMELINE, IS_BINARY, pprof_write},
    {"firefox", ".json", NEED_STACKS | NEED_TIMELINE, 0, firefox_write},
    {"lnt", ".lntprof", NEED_STACKS, IS_BINARY, lnt_write},
};

static bool ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

static const struct exporter *find_exporter(const struct options *options)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (options->format ? strcmp(options->format, exporters[i].name) == 0
                            : options->output && ends_with(options->output, exporters[i].suffix))
            return &exporters[i];

    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        buffer_format(&names, "%s%s", i ? ", " : "", exporters[i].name);
    if (options->format)
        (void)fail("export has no format '%s'; choose from %s", options->format,
                   buffer_text(&names));
    else
        (void)fail("export needs --format; choose from %s", buffer_text(&names));
    buffer_deinit(&names);
    return NULL;
}

static bool goes_to_terminal(const struct options *options)
{
    return (!options->output || strcmp(options->output, "-") == 0) && host_terminal_columns(stdout);
}

enum exit_status export_run(const struct options *options)
{
    const struct exporter *exporter = find_exporter(options);
    if (!exporter)
        return STATUS_USAGE;
    if ((exporter->traits & IS_BINARY) && goes_to_terminal(options)) {
        (void)fail("%s is a binary format and standard output is a terminal; add -o profile%s",
                   exporter->name, exporter->suffix);
        return STATUS_USAGE;
    }

    struct options settings = *options;
    settings.symbols.tools_optional = exporter->traits & TELLS_WHAT_IS_MISSING;
    struct analysis analysis;
    struct output out;
    bool written = analysis_init(&analysis, &settings, options->files.items, options->files.count,
                                 exporter->needs) &&
                   output_begin(&out, options->output);
    if (written) {
        exporter->write(&analysis, &out);
        written = output_end(&out, true);
    }
    if (written)
        analysis_print_notes(&analysis);
    analysis_deinit(&analysis);
    return written ? STATUS_OK : STATUS_FAILED;
}
