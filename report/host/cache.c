#include "report/host/cache.h"

#include "common/containers/vec.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/host.h"

struct cached_file {
    char *path;
    struct host_file_status status;
};

struct inventory {
    const char *folder, *suffix;
    VEC(struct cached_file) files;
};

static void take_stock(void *context, const char *name)
{
    struct inventory *inventory = context;
    if (text_ends_with(text_of(name), inventory->suffix)) {
        char *path = xformat("%s/%s", inventory->folder, name);
        vec_push(&inventory->files, (struct cached_file){path, host_status(path, false)});
    }
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct cached_file *a = left, *b = right;
    return ORDER(b->status.modified, a->status.modified);
}

void cache_trim(const char *folder, const char *suffix, uint64_t limit)
{
    struct inventory inventory = {.folder = folder, .suffix = suffix};
    host_list_directory(folder, take_stock, &inventory);
    vec_sort(&inventory.files, compare_newest_first);

    uint64_t size = 0;
    vec_for_each (struct cached_file, file, &inventory.files) {
        if (size > limit)
            host_remove(file->path);
        size += file->status.size;
        free(file->path);
    }
    vec_deinit(&inventory.files);
}
