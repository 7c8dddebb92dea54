/* The device's own folders: under --sysroot, or else on this machine. */
#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/binaries/places/places.h"
#include "report/host/device_paths.h"

void look_at_recorded_path(struct search *search)
{
    bool has_sysroot = search->shared->settings->sysroot;
    bool was_deleted = strcmp(search->path, search->binary->path) != 0;

    if (!has_sysroot && search->path[0] != '/')
        return;
    /* What has taken the place of a deleted file is seldom the same. */
    if (!has_sysroot && was_deleted && !search->id.size) {
        detail("%s was replaced, and there is no build id to check", search->path);
        return;
    }
    bool is_device =
        has_sysroot || this_machine_made(&search->shared->machine, search->binary->recording);
    search_try_guess(search, xstrdup(search->path), is_device ? BY_NAME | ASKED_FOR : BY_ID_ALONE);

    /* A device may have /lib as a link into /usr, and its sysroot not, or the other way round. */
    bool in_usr = text_starts_with(text_of(search->path), "/usr/");
    if (!search->files.code)
        search_try_guess(search,
                         in_usr ? xstrdup(search->path + 4) : xformat("/usr%s", search->path),
                         BY_ID_ALONE);
}

void look_at_top_of_sysroot(struct search *search)
{
    if (search->shared->settings->sysroot && !search->files.code)
        search_try_guess(search, xformat("/%s", path_last_part(search->path)), BY_ID_ALONE);
}

void look_in_build_id_trees(struct search *search)
{
    static const char *const trees[][2] = {
        {"/usr/lib/debug", ".debug"}, {"/usr/lib", ""}, {"", ".debug"}, {"", ""}};
    char id[BUILD_ID_TEXT_SIZE];

    build_id_text(&search->id, id);
    for (size_t i = 0; i < COUNT_OF(trees) && identity_kind(&search->id) == IDENTITY_BUILD_ID; i++)
        search_try_guess(search,
                         xformat("%s/.build-id/%.2s/%s%s", trees[i][0], id, id + 2, trees[i][1]),
                         BY_ID_ALONE);
}

/* The places where GDB looks for the debug file `name` of the binary at `path`. */
static void try_debug_folders(struct search *search, const char *path, const char *name,
                              unsigned evidence)
{
    char *folder = path_folder(path);
    if (strcmp(name, path_last_part(path)) != 0)
        search_try_guess(search, xformat("%s/%s", folder, name), evidence);
    search_try_guess(search, xformat("%s/.debug/%s", folder, name), evidence);
    search_try_guess(search, xformat("/usr/lib/debug%s/%s", folder, name), evidence);
    free(folder);
}

void look_for_debug_files(struct search *search)
{
    char *real = path_resolve_in_root(search->root, search->path);

    if (search->link.name) {
        if (real && strcmp(real, search->path) != 0)
            try_debug_folders(search, real, search->link.name, BY_LINK);
        try_debug_folders(search, search->path, search->link.name, BY_LINK);
    } else if (real) {
        char *suffixed = xformat("%s.debug", path_last_part(real));
        try_debug_folders(search, real, path_last_part(real), BY_ID_ALONE);
        try_debug_folders(search, real, suffixed, BY_ID_ALONE);
        free(suffixed);
    }
    free(real);
}
