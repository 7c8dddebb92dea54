#include "report/binaries/companions.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

/* Takes over `path`, which may be NULL. */
static void offer(file_paths *paths, char *path)
{
    bool is_new = path != NULL;

    vec_for_each (char *, known, paths)
        is_new = is_new && strcmp(*known, path) != 0;
    if (is_new && host_status(path, true).kind == HOST_REGULAR) {
        vec_push(paths, path);
        return;
    }
    if (is_new)
        detail("%s is not there", path);
    free(path);
}

/* A path of the build or of the device. Frees it. */
static void offer_absolute(const struct search *search, file_paths *paths, char *path)
{
    offer(paths, path_in_root(search->root, path));
    offer(paths, path[0] && path[1] == ':' ? xstrdup(path) : path_in_root("", path));
    free(path);
}

static void offer_beside(file_paths *paths, const struct located_file *file, const char *name)
{
    if (!file || !file->path)
        return;
    /* A relative name counts from the file itself, and not from a link to it. */
    char *real = file->path[0] == '/' ? path_resolve_in_root("", file->path) : NULL;
    char *folder = path_folder(real ? real : file->path);
    if (name[0] != '/')
        offer(paths, xformat("%s/%s", folder, name));
    offer(paths, xformat("%s/%s", folder, path_last_part(name)));
    free(folder);
    free(real);
}

void companions_list(const struct search *search, const struct companion *wanted, file_paths *paths)
{
    const char *name = wanted->name;
    char id[BUILD_ID_TEXT_SIZE];

    offer_beside(paths, search->files.debug, name);
    offer_beside(paths, search->files.code, name);
    if (name[0] == '/')
        offer_absolute(search, paths, xstrdup(name));
    else if (wanted->folder)
        offer_absolute(search, paths, xformat("%s/%s", wanted->folder, name));
    if (wanted->id.size) {
        build_id_text(&wanted->id, id);
        offer_absolute(search, paths,
                       xformat("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2));
    }

    const struct file_index *given = search_given_files(search->shared);
    indexed_files found = file_index_by_name(given, path_last_part(name));
    vec_for_each (const struct indexed_file, file, &found)
        vec_push(paths, xstrdup(file->path));
    found = wanted->id.size ? file_index_by_id(given, &wanted->id) : (indexed_files){0};
    vec_for_each (const struct indexed_file, file, &found)
        vec_push(paths, xstrdup(file->path));
}
