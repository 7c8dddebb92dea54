#include "report/view.h"

enum exit_status view_show(const struct options *options, unsigned needs, view_writer *write)
{
    struct analysis analysis;
    struct output out;
    bool ok =
        analysis_init(&analysis, options, options->files.items, options->files.count, needs) &&
        output_begin(&out, options->output);

    if (ok) {
        write(&analysis, &out);
        ok = output_end(&out, true);
    }
    if (ok)
        analysis_print_notes(&analysis);
    analysis_deinit(&analysis);
    return ok ? STATUS_OK : STATUS_FAILED;
}
