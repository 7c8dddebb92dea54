#include "record/symbols/kernel_modules.h"

#include "common/containers/sorted.h"
#include "common/memory.h"
#include "record/system/clock.h"
#include "record/system/files.h"

/* Code in no module, such as BPF's, asks for the list again and again. */
#define READ_INTERVAL (500 * MILLISECOND)

/* Modules that come and go without end must not fill memory. */
enum { MODULES_MAX = 2048 };

static int64_t count_uevents(void)
{
    return file_number(0, "/sys/kernel/uevent_seqnum");
}

static int compare_modules(const void *a, const void *b)
{
    return ORDER(((const struct kernel_module *)a)->start,
                 ((const struct kernel_module *)b)->start);
}

static struct build_id build_id_of(const char *path)
{
    struct buffer notes = {0};

    file_read(&notes, "/sys/module/%.*s/notes/.note.gnu.build-id", (int)strlen(path) - 2, path + 1);
    struct build_id id = build_id_in_notes(buffer_span(&notes), false);
    buffer_deinit(&notes);
    return id;
}

static bool is_at_same_place(const struct kernel_module *a, const struct kernel_module *b)
{
    return a && a->start == b->start && strcmp(a->path, b->path) == 0;
}

/* The module that a line of the list stands for, or NULL if there is no room for it. */
static struct kernel_module *adopt(struct kernel_modules *modules, struct kernel_module line)
{
    line.build_id = build_id_of(line.path);
    vec_for_each (struct kernel_module *, known, &modules->all)
        if (is_at_same_place(*known, &line) && build_id_equal(&(*known)->build_id, &line.build_id))
            return *known;
    if (modules->all.count == MODULES_MAX)
        return NULL;

    line.number = (uint32_t)modules->all.count;
    line.came_at = clock_now();
    line.path = xstrdup(line.path);
    vec_push(&modules->all, memcpy(xmalloc(sizeof line), &line, sizeof line));
    return *vec_last(&modules->all);
}

/* name 16384 1 users, Live 0xbf000000 */
void kernel_modules_read(struct kernel_modules *modules, module_list *news)
{
    int64_t uevents = count_uevents();
    char *text = file_text("/proc/modules");
    VEC(struct kernel_module) lines = {0};
    module_list loaded = {0};

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
        uint64_t start = address ? strtoull(address, NULL, 16) : 0;
        if (start)
            vec_push(&lines, (struct kernel_module){.path = xformat("[%s]", name),
                                                    .start = start,
                                                    .end = start + strtoull(line, NULL, 10)});
    }
    vec_sort(&lines, compare_modules);
    vec_for_each (struct kernel_module, line, &lines) {
        /* The size includes data, which newer kernels put elsewhere. */
        if (line < vec_last(&lines))
            line->end = MIN(line->end, line[1].start);
        struct kernel_module *before = module_list_find(&modules->loaded, line->start);
        /* Loading makes one uevent, and so does unloading: a rebuilt module takes two. */
        bool is_unchanged = is_at_same_place(before, line) && uevents - modules->uevents < 2;
        struct kernel_module *module = is_unchanged ? before : adopt(modules, *line);
        if (module)
            vec_push(&loaded, module);
        if (module && module != before)
            vec_push(news, module);
        free(line->path);
    }
    vec_deinit(&modules->loaded);
    modules->loaded = loaded;
    modules->uevents = uevents;
    modules->read_at = clock_now();
    vec_deinit(&lines);
    free(text);
}

void kernel_modules_deinit(struct kernel_modules *modules)
{
    vec_for_each (struct kernel_module *, module, &modules->all) {
        name_table_deinit(&(*module)->functions);
        free((*module)->path);
        free(*module);
    }
    vec_deinit(&modules->all);
    vec_deinit(&modules->loaded);
}

static uint64_t start_at(const void *list, size_t index)
{
    return ((const module_list *)list)->items[index]->start;
}

struct kernel_module *module_list_find(const module_list *list, uint64_t address)
{
    size_t count = sorted_search(list, list->count, start_at, address);
    return count && address < list->items[count - 1]->end ? list->items[count - 1] : NULL;
}

/* The uevent of a new module comes only when it has started, so that alone is not enough. */
bool kernel_modules_may_be_stale(struct kernel_modules *modules, uint64_t address)
{
    bool has_changed = !modules->uevents_are_fresh && count_uevents() != modules->uevents;

    modules->uevents_are_fresh = true;
    return has_changed || (!module_list_find(&modules->loaded, address) &&
                           clock_now() - modules->read_at > READ_INTERVAL);
}
