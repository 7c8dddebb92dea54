#include "report/symbols/kernel_list.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/host/host.h"

struct kernel_list *kernel_list_create(const struct binary *kernel, struct locator *locator,
                                       const struct symbol_settings *settings)
{
    struct kernel_list *list = xcalloc(1, sizeof *list);
    list->recording = kernel->recording;

    const char *path = settings->kallsyms;
    if (!path && locator_is_running_kernel(locator, kernel))
        path = "/proc/kallsyms";
    FILE *file = path ? host_open(path, "r") : NULL;
    if (file) {
        detail("the kernel's symbols come from %s", path);
        list->path = path;
        kallsyms_init(&list->symbols, file, kernel);
    }
    return list;
}

void kernel_list_destroy(struct kernel_list *list)
{
    background_wait(&list->reader);
    kallsyms_deinit(&list->symbols);
    free(list);
}

static void read_list(void *context)
{
    struct kernel_list *list = context;
    kallsyms_read_past(&list->symbols, list->read_up_to);
}

void kernel_list_read_ahead(struct kernel_list *list, uint64_t address)
{
    if (!list->path || background_is_busy(&list->reader) || address <= list->read_up_to)
        return;
    list->read_up_to = address;
    background_start(&list->reader, read_list, list);
}
