#include "report/binaries/file_index.h"

#include <errno.h>

#include "common/diag.h"
#include "common/elf.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"
#include "report/host/progress.h"

struct walk {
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

/* The slash keeps it apart from the keys of ids. */
static char *key_of_name(const char *name)
{
    return xformat("/%s", name);
}

/* Appends `file` to the chain of a key, which it frees. Returns the file that was last before. */
static struct indexed_file *extend_chain(struct file_index *index, char *key, uint32_t file)
{
    uint32_t id = blob_set_intern_text(&index->keys, key);
    free(key);
    if (id == index->chains.count) {
        vec_push(&index->chains, (struct file_chain){file, file});
        return NULL;
    }
    uint32_t previous = index->chains.items[id].last;
    index->chains.items[id].last = file;
    return &index->files.items[previous];
}

static void add_elf(struct file_index *index, const char *path, const struct elf *elf)
{
    struct build_id id = elf_build_id(elf);
    uint32_t file = (uint32_t)index->files.count;
    vec_push(&index->files, (struct indexed_file){arena_copy(&index->paths, path, strlen(path)), id,
                                                  elf->machine, NO_ID, NO_ID});

    struct indexed_file *previous = extend_chain(index, key_of_name(path_last_part(path)), file);
    if (previous)
        previous->next_of_name = file;
    previous = id.size ? extend_chain(index, key_of_id(id), file) : NULL;
    if (previous)
        previous->next_of_id = file;
}

static bool add_file(struct file_index *index, const char *path)
{
    struct span image;
    struct elf elf;
    if (!host_map(path, &image))
        return false;
    bool is_elf = elf_init(&elf, image);
    if (is_elf)
        add_elf(index, path, &elf);
    host_unmap(image);
    return is_elf;
}

static void visit(void *context, const char *name)
{
    struct walk *walk = context;
    vec_push(&walk->waiting, xformat("%s/%s", walk->folder, name));
}

static int compare_backwards(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static void enter_folder(struct walk *walk, const char *folder)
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
    struct walk walk = {0};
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
    vec_deinit(&index->files);
    blob_set_deinit(&index->keys);
    vec_deinit(&index->chains);
    arena_deinit(&index->paths);
}

/* Frees `key`. */
static uint32_t first_of(const struct file_index *index, char *key)
{
    uint32_t id = blob_set_find(&index->keys, key, strlen(key));
    free(key);
    return id == NO_ID ? NO_ID : index->chains.items[id].first;
}

uint32_t file_index_by_id(const struct file_index *index, const struct build_id *id)
{
    return first_of(index, key_of_id(*id));
}

uint32_t file_index_by_name(const struct file_index *index, const char *name)
{
    return first_of(index, key_of_name(name));
}
