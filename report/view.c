#include "report/view.h"

enum exit_status view_show(const struct options *options, unsigned needs,
                           bool (*check)(struct analysis *analysis), view_writer *write)
{
    struct analysis analysis;
    struct output out;
    bool ok = analysis_init(&analysis, options, options->files.items, options->files.count, needs);
    bool is_misused = ok && check && !check(&analysis);

    ok = ok && !is_misused && output_begin(&out, options->output);
    if (ok) {
        write(&analysis, &out);
        ok = output_end(&out, true);
    }
    if (ok)
        analysis_print_notes(&analysis);
    analysis_deinit(&analysis);
    return ok ? STATUS_OK : is_misused ? STATUS_USAGE : STATUS_FAILED;
}
