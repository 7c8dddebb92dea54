#include "report/views/view.h"

#include <string.h>

#include "common/buffer.h"
#include "common/diag.h"

const struct view views[] = {
    {"top", "the hottest functions (the default)", top_run},
    {"tree", "what each function calls, or with --callers what calls it", tree_run},
    {"annotate", "the hottest functions, instruction by instruction", annotate_run},
    {"diff", "what changed between two recordings", diff_run},
    {"script", "every sample, in time order", script_run},
    {"info", "the device, the events, and how good the recording is", info_run},
    {"dump", "every record of the file", dump_run},
    {"export", "the profile for another tool, or as one HTML page", export_run},
    {NULL, NULL, NULL},
};

enum view_format view_format(const struct options *options, unsigned offered)
{
    static const struct {
        const char *name;
        enum view_format format;
    } formats[] = {
        {"text", FORMAT_TEXT}, {"json", FORMAT_JSON}, {"csv", FORMAT_CSV}, {"html", FORMAT_HTML}};
    const char *wanted = options->format ? options->format : "text";
    struct buffer names = {0};

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if ((offered & formats[i].format) && strcmp(wanted, formats[i].name) == 0)
            return formats[i].format;

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (offered & formats[i].format)
            buffer_format(&names, "%s%s", names.size ? ", " : "", formats[i].name);
    (void)fail("%s has no format '%s'; it has %s, and `report export` has others",
               options->view->name, wanted, buffer_text(&names));
    buffer_deinit(&names);
    return 0;
}
