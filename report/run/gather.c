#include "report/run/gather.h"

#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/analysis.h"
#include "report/binaries/elf_traits.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

/* Takes over `path`. */
static void add_if_there(path_list *found, char *path)
{
    if (host_status(path, true).kind == HOST_REGULAR)
        vec_push(found, path);
    else
        free(path);
}

static void add_program(const char *path, const struct elf *elf, path_list *found)
{
    const char *link = elf_debug_link(elf).name;
    char *folder = path_folder(path);

    vec_push(found, xstrdup(path));
    add_if_there(found, link ? xformat("%s/%s", folder, link) : xformat("%s.debug", path));
    add_if_there(found, xformat("%s/.debug/%s", folder, link ? link : path_last_part(path)));
    free(folder);
}

void gather_pushed(const char *pushed, path_list *found)
{
    struct span bytes;
    struct elf elf;

    if (host_status(pushed, true).kind == HOST_DIRECTORY) {
        vec_push(found, xstrdup(pushed));
    } else if (host_map(pushed, &bytes)) {
        if (elf_init(&elf, bytes))
            add_program(pushed, &elf, found);
        host_unmap(bytes);
    }
}

static bool skip_sample(void *context, const struct replayed_sample *sample)
{
    (void)context, (void)sample;
    return true;
}

/* Building the stacks makes a frame in every binary that any view could ask for. To finish one, the
 * unwinder asks for files on the way, and so finds the frames beyond. */
void gather_binaries(const struct options *options, struct link *link)
{
    struct harvest harvest = {.link = link};
    struct options all = {.symbols = options->symbols};
    struct analysis analysis;

    all.symbols.harvest = &harvest;
    enum diag_level level = diag_set_level(options->verbose ? DIAG_DETAILS : DIAG_ERRORS);
    if (analysis_begin(&analysis, &all, NEED_STACKS | NEED_NO_NAMES) &&
        analysis_read(&analysis, options->files.items[0], skip_sample, NULL))
        vec_for_each (const struct frame, frame, &analysis.profile.frames)
            locator_find(analysis.locator, analysis.profile.binaries.items[frame->binary]);
    analysis_deinit(&analysis);
    diag_set_level(level);

    if (harvest.fetched.size)
        note("fetched %s from %s (%" PRIu64 " KB)", buffer_text(&harvest.fetched), link_name(link),
             (harvest.bytes + 1023) / 1024);
    if (harvest.missed.size)
        note("could not get from %s: %s", link_name(link), buffer_text(&harvest.missed));
    buffer_deinit(&harvest.fetched);
    buffer_deinit(&harvest.missed);
}
