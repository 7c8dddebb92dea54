#include "report/binaries/file_index.h"

#include <errno.h>

#include "common/diag.h"
#include "common/identity.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/overwrite.h"
#include "report/host/progress.h"
#include "report/input/unzip.h"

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

static bool add_elf(struct file_index *index, const char *path, struct span image)
{
    struct elf elf;
    if (!elf_init(&elf, image))
        return false;

    struct indexed_file file = {arena_copy(&index->paths, path, strlen(path)), elf_build_id(&elf),
                                elf.machine};
    file_under(index, xformat("/%s", path_last_part(path)), file);
    if (file.build_id.size || elf.segment_count) /* Not the object files of a build folder. */
        file_under(index, key_of_id(identity_key_of(&elf)), file);
    return true;
}

/* A loader can map only a stored library. Inflating the others is for an archive that was named. */
static bool add_libraries(struct file_index *index, const char *path, struct span archive,
                          bool was_named)
{
    struct cursor directory = zip_directory(archive);
    struct buffer inflated = {0};
    uint64_t budget = archive.size + (was_named ? (uint64_t)ZIP_INFLATED_MAX : 0);
    bool any = false;

    for (struct zip_member member; zip_next(&directory, &member);) {
        char *name = xformat("%s" ZIP_SEPARATOR "%.*s", path, (int)member.name.size,
                             (const char *)member.name.data);
        struct span image;
        if (strstr(name + strlen(path), ".so") && member.size <= budget &&
            (was_named || member.method == ZIP_STORED)) {
            budget -= member.size;
            any |= zip_unpack(archive, &member, &inflated, &image) == ZIP_FOUND &&
                   add_elf(index, name, image);
        }
        free(name);
    }
    buffer_deinit(&inflated);
    return any;
}

/* The kernel knows a module by the start of its file's name, with `_` for `-`. Takes that of a file
 * or the kernel's own, in brackets. NULL if it is neither. */
static char *key_of_module(const char *name)
{
    const char *start = name + (name[0] == '['), *end = strstr(start, name[0] == '[' ? "]" : ".ko");
    if (!end || (name[0] != '[' && end[3] != '\0' && end[3] != '.'))
        return NULL;

    char *key = xformat("[%.*s]", (int)(end - start), start);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

/* It is not opened: there are thousands, and most are packed. */
static bool add_module(struct file_index *index, const char *path)
{
    char *key = key_of_module(path_last_part(path));
    if (key)
        file_under(index, key,
                   (struct indexed_file){.path = arena_copy(&index->paths, path, strlen(path))});
    return key;
}

static bool add_file(struct file_index *index, const char *path, bool was_named)
{
    struct span image;
    /* An earlier result is no binary, and to open it would make it an input. */
    if (overwrite_hits(path) || !host_map(path, &image))
        return false;
    bool added = zip_recognize(image) ? add_libraries(index, path, image, was_named)
                                      : add_elf(index, path, image);
    host_unmap(image);
    return added;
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

static void add_tree(struct file_index *index, const char *path, bool only_modules)
{
    struct folder_walk walk = {0};
    if (host_status(path, true).kind == HOST_DIRECTORY)
        enter_folder(&walk, path);
    else if (add_module(index, path) + add_file(index, path, true) == 0)
        warn("--binaries %s is not an ELF file, or a zip with one; if it is a package, unpack it",
             path);

    while (walk.waiting.count) {
        char *next = walk.waiting.items[--walk.waiting.count];
        if (host_status(next, false).kind == HOST_DIRECTORY) {
            enter_folder(&walk, next);
        } else {
            add_module(index, next);
            if (!only_modules && host_status(next, true).kind == HOST_REGULAR)
                add_file(index, next, false);
        }
        free(next);
        progress_show("searching for binaries", -1);
    }
    progress_clear();
    vec_deinit(&walk.waiting);
}

void file_index_add(struct file_index *index, const char *path)
{
    add_tree(index, path, false);
}

void file_index_add_modules(struct file_index *index, const char *folder)
{
    add_tree(index, folder, true);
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
    return filed_under(index, key_of_id(identity_key(id)));
}

indexed_files file_index_by_name(const struct file_index *index, const char *name)
{
    return filed_under(index, xformat("/%s", name));
}

indexed_files file_index_by_module(const struct file_index *index, const char *name)
{
    char *key = key_of_module(name);
    return key ? filed_under(index, key) : (indexed_files){0};
}
