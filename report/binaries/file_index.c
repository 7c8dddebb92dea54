#include "report/binaries/file_index.h"

#include <errno.h>

#include "common/diag.h"
#include "common/elf.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/overwrite.h"
#include "report/host/progress.h"

struct folder_walk {
    VEC(char *) waiting;
    const char *folder;
};

/* Hex digits, padded as old recordings pad a short id. */
static char *key_of_id(struct build_id id)
{
    char text[BUILD_ID_TEXT_SIZE];
    id.size = BUILD_ID_MAX;
    return xstrdup(build_id_text(&id, text));
}

/* Frees `key`. */
static void file_under(struct file_index *index, char *key, struct indexed_file file)
{
    uint32_t id = blob_set_intern_text(&index->keys, key);
    free(key);
    if (id == index->lists.count)
        vec_push(&index->lists, (indexed_files){0});
    vec_push(&index->lists.items[id], file);
}

static bool add_file(struct file_index *index, const char *path)
{
    struct span image;
    struct elf elf;
    /* An earlier result is no binary, and to open it would make it an input. */
    if (overwrite_hits(path) || !host_map(path, &image))
        return false;
    bool is_elf = elf_init(&elf, image);
    if (is_elf) {
        struct indexed_file file = {arena_copy(&index->paths, path, strlen(path)),
                                    elf_build_id(&elf), elf.machine};
        file_under(index, xformat("/%s", path_last_part(path)), file);
        if (file.build_id.size)
            file_under(index, key_of_id(file.build_id), file);
    }
    host_unmap(image);
    return is_elf;
}

static void visit(void *context, const char *name)
{
    struct folder_walk *walk = context;
    vec_push(&walk->waiting, xformat("%s/%s", walk->folder, name));
}

static int compare_backwards(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static void enter_folder(struct folder_walk *walk, const char *folder)
{
    size_t before = walk->waiting.count;
    walk->folder = folder;
    if (!host_list_directory(folder, visit, walk))
        warn("cannot search %s for binaries: %s", folder, strerror(errno));
    if (walk->waiting.count > before)
        qsort((void *)(walk->waiting.items + before), walk->waiting.count - before, sizeof(char *),
              compare_backwards);
}

void file_index_add(struct file_index *index, const char *path)
{
    struct folder_walk walk = {0};
    if (host_status(path, true).kind == HOST_DIRECTORY)
        enter_folder(&walk, path);
    else if (!add_file(index, path))
        warn("--binaries %s is not an ELF file; if it is a package or an archive, unpack it", path);

    while (walk.waiting.count) {
        char *next = walk.waiting.items[--walk.waiting.count];
        if (host_status(next, false).kind == HOST_DIRECTORY)
            enter_folder(&walk, next);
        else if (host_status(next, true).kind == HOST_REGULAR)
            add_file(index, next);
        free(next);
        progress_show("searching for binaries", -1);
    }
    progress_clear();
    vec_deinit(&walk.waiting);
}

void file_index_deinit(struct file_index *index)
{
    vec_for_each (indexed_files, list, &index->lists)
        vec_deinit(list);
    blob_set_deinit(&index->keys);
    vec_deinit(&index->lists);
    arena_deinit(&index->paths);
}

/* Frees `key`. */
static indexed_files filed_under(const struct file_index *index, char *key)
{
    uint32_t id = blob_set_find(&index->keys, key, strlen(key));
    free(key);
    return id == NO_ID ? (indexed_files){0} : index->lists.items[id];
}

indexed_files file_index_by_id(const struct file_index *index, const struct build_id *id)
{
    return filed_under(index, key_of_id(*id));
}

indexed_files file_index_by_name(const struct file_index *index, const char *name)
{
    return filed_under(index, xformat("/%s", name));
}
