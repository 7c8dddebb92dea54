/* The store: binaries by identity, beside the symbol cache. A binary has at most two files there,
 * IDENTITY.code.elf and IDENTITY.debug.elf. Only the identity, in hex, goes into a name, so nothing
 * that a device or a server sends can choose a path. What is read back is checked like any file. */
#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/binaries/places/places.h"
#include "report/host/cache.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

#define SUFFIX ".elf"

/* NULL if there is no cache, or nothing to know the binary by. */
static char *stored_path(const struct search *search, const char *role)
{
    char id[BUILD_ID_TEXT_SIZE];
    char *cache = identity_is_known(&search->id) ? host_cache_directory() : NULL;
    char *path =
        cache ? xformat("%s/binaries/%s.%s" SUFFIX, cache, build_id_text(&search->id, id), role)
              : NULL;

    free(cache);
    return path;
}

static bool is_stored_as(const struct search *search, const struct located_file *file,
                         const char *role)
{
    char *path = stored_path(search, role);
    bool same = path && file && file->path && strcmp(file->path, path) == 0;

    free(path);
    return same;
}

static void try_stored(struct search *search, const char *role, unsigned evidence)
{
    char *path = stored_path(search, role);

    if (path && search_try_file(search, path, evidence))
        host_touch(path);
    free(path);
}

void look_in_store_for_code(struct search *search)
{
    if (!search->files.code)
        try_stored(search, "code", BY_ID_ALONE);
}

void look_in_store_for_debug(struct search *search)
{
    try_stored(search, "debug", search->link.name ? BY_LINK : BY_ID_ALONE);
    /* The code may have been found stripped, and the store have it whole. */
    if (search->files.code && !search_is_complete(search) &&
        !is_stored_as(search, search->files.code, "code"))
        try_stored(search, "code", BY_ID_ALONE);
}

static bool write_whole(const char *path, struct span image)
{
    struct host_replacement replacement;

    if (!host_replacement_begin(&replacement, path))
        return false;
    bool written = fwrite(image.data, 1, image.size, replacement.file) == image.size;
    return host_replacement_end(&replacement, written) && written;
}

static bool has_contents(const char *path, struct span image)
{
    struct span stored;

    if (!host_map(path, &stored))
        return false;
    bool same = stored.size == image.size && memcmp(stored.data, image.data, image.size) == 0;
    host_unmap(stored);
    return same;
}

void store_keep(struct search *search, const struct located_file *file)
{
    const char *role = file == search->files.code ? "code" : "debug";
    struct span image = file->elf.image;

    /* An entry that serves for both must not give way to a stripped copy. */
    if (image.size > STORE_SIZE || is_stored_as(search, file, role) ||
        is_stored_as(search, search->files.debug, "code"))
        return;
    char *path = stored_path(search, role);
    if (!path)
        return;
    char *folder = path_folder(path);
    if (has_contents(path, image)) {
        host_touch(path);
    } else if (host_make_directories(folder) && write_whole(path, image)) {
        cache_trim(folder, SUFFIX, STORE_SIZE);
    } else if (!search->shared->store_has_failed) {
        search->shared->store_has_failed = true;
        (void)fail("cannot keep binaries in %s: %s; set THUMBPROF_CACHE to a folder with room",
                   folder, strerror(errno));
    }
    free(folder);
    free(path);
}
