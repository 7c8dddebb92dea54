#include "report/run/gather.h"

#include <inttypes.h>

#include "common/containers/key_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/analysis.h"
#include "report/binaries/elf_traits.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

/* A folder that may hold a program's debug file. */
struct neighbours {
    const char *folder;
    const char *link; /* Of a file that is taken whatever its id. */
    struct span stem; /* The program's name, up to the first dot. */
    struct build_id id;
    path_list *found;
};

static bool has_build_id(const char *path, const struct build_id *id)
{
    struct span bytes;
    struct elf elf;

    if (!id->size || !host_map(path, &bytes))
        return false;
    struct build_id own = elf_init(&elf, bytes) ? elf_build_id(&elf) : (struct build_id){0};
    host_unmap(bytes);
    return build_id_equal(&own, id);
}

/* Builds name them in many ways: app.debug, app.dbg, app.unstripped, libfoo.debug. */
static void add_if_related(void *context, const char *name)
{
    struct neighbours *near = context;
    char *path = xformat("%s/%s", near->folder, name);
    bool is_namesake =
        near->stem.size <= strlen(name) && memcmp(name, near->stem.data, near->stem.size) == 0;

    if ((strcmp(name, near->link) == 0 && host_status(path, true).kind == HOST_REGULAR) ||
        (is_namesake && has_build_id(path, &near->id)))
        vec_push(near->found, path);
    else
        free(path);
}

static void add_program(const char *path, const struct elf *elf, path_list *found)
{
    static const char *const subfolders[] = {"", "/.debug"};
    const char *link = elf_debug_link(elf).name, *name = path_last_part(path);
    char *folder = path_folder(path), *usual = xformat("%s.debug", name);
    const char *const usual_names[] = {usual, name};
    struct span rest = text_of(name);
    struct neighbours near = {
        .stem = text_take_until(&rest, '.'), .id = elf_build_id(elf), .found = found};

    vec_push(found, xstrdup(path));
    for (size_t i = 0; i < COUNT_OF(subfolders); i++) {
        char *place = xformat("%s%s", folder, subfolders[i]);
        near.folder = place;
        near.link = link ? link : usual_names[i];
        host_list_directory(place, add_if_related, &near);
        free(place);
    }
    free(usual);
    free(folder);
}

/* The debug file may be beside a link, or beside what that leads to. */
static void add_file(const char *path, path_list *found)
{
    struct span bytes;
    struct elf elf;

    if (!host_map(path, &bytes))
        return;
    if (elf_init(&elf, bytes))
        add_program(path, &elf, found);
    host_unmap(bytes);

    char *target = host_read_link(path);
    if (target) {
        char *folder = path_folder(path), *beside = xformat("%s/%s", folder, target);
        add_file(host_is_absolute(target) ? target : beside, found);
        free(beside);
        free(folder);
    }
    free(target);
}

/* A push follows the links in a folder, but the search for binaries stays inside it. */
struct link_walk {
    const char *folder;
    struct key_set *entered; /* Links to folders can go round. */
    path_list *found;
};

static void add_pushed(const char *path, struct link_walk walk);

static void add_if_link(void *context, const char *name)
{
    const struct link_walk *walk = context;
    char *path = xformat("%s/%s", walk->folder, name);
    enum host_file_kind kind = host_status(path, false).kind;

    if (kind == HOST_LINK)
        add_pushed(path, *walk);
    else if (kind == HOST_DIRECTORY)
        host_list_directory(path, add_if_link,
                            &(struct link_walk){path, walk->entered, walk->found});
    free(path);
}

static void add_pushed(const char *path, struct link_walk walk)
{
    struct host_file_status status = host_status(path, true);

    if (status.kind != HOST_DIRECTORY) {
        add_file(path, walk.found);
    } else if (key_set_find(walk.entered, status.volume, status.number) == NO_ID) {
        key_set_intern(walk.entered, status.volume, status.number);
        vec_push(walk.found, xstrdup(path));
        walk.folder = path;
        host_list_directory(path, add_if_link, &walk);
    }
}

void gather_pushed(const char *pushed, path_list *found)
{
    struct key_set entered = {0};

    add_pushed(pushed, (struct link_walk){.entered = &entered, .found = found});
    key_set_deinit(&entered);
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
