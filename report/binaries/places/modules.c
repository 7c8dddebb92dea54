/* Kernel modules by name. The kernel tells only that, and not the file, which may be packed. */
#include "report/binaries/places/places.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

static const struct file_index *installed_modules(struct search *search)
{
    static const char *const folders[] = {"/lib/modules", "/usr/lib/modules",
                                          "/usr/lib/debug/lib/modules", "/vendor/lib/modules"};
    struct file_index *index = &search->shared->modules;

    for (size_t i = 0; i < COUNT_OF(folders) && !search->shared->modules_indexed; i++) {
        char *folder = path_in_root(search->root, folders[i]);
        if (folder && host_status(folder, true).kind == HOST_DIRECTORY)
            file_index_add_modules(index, folder);
        free(folder);
    }
    search->shared->modules_indexed = true;
    return index;
}

void look_for_module_by_name(struct search *search)
{
    const struct recording_info *recording = search->binary->recording;
    const char *name = path_last_part(search->path), *release = recording->os_release;

    /* Without an id, only the name speaks for a file, so that must be the only one. */
    indexed_files files = file_index_by_module(search_given_files(search->shared), name);
    vec_for_each (const struct indexed_file, file, &files)
        if (!search->files.debug || search->id.size)
            search_try_file(search, file->path,
                            (files.count == 1 ? BY_NAME : BY_ID_ALONE) | ASKED_FOR);

    if (search_is_complete(search) ||
        !(search->root[0] || this_machine_made(&search->shared->machine, recording)))
        return;
    files = file_index_by_module(installed_modules(search), name);
    vec_for_each (const struct indexed_file, file, &files) {
        const char *at = release ? strstr(file->path, release) : NULL;
        bool is_its_kernel = at && at[strlen(release)] == '/';
        search_try_file(search, file->path, is_its_kernel ? BY_NAME | ASKED_FOR : BY_ID_ALONE);
    }
}
