/* The kernel's modules. The kernel sends no record when one is loaded, and may put it where another
 * was, so /proc/modules is read again when samples suggest that it has changed. Zeroed storage has
 * none. For the sampler's thread, but a module stays in place until the end. */
#pragma once

#include "common/build_id.h"
#include "record/symbols/name_table.h"

struct kernel_module {
    /* These never change, so another thread may read them. */
    uint32_t number; /* Its place in `all`. */
    char *path;      /* "[NAME]" */
    struct build_id build_id;
    uint64_t start, end;
    uint64_t came_at; /* When we first saw it. */

    bool is_listed; /* `functions` has been filled. */
    struct name_table functions;
};

typedef VEC(struct kernel_module *) module_list;

struct kernel_modules {
    module_list all;
    module_list loaded; /* By address. */
    uint64_t read_at;
    int64_t uevents; /* The kernel's count of them, when the list was read. */
    bool uevents_are_fresh;
};

/* Reads the list, and appends to `news` the modules that were not loaded before. */
void kernel_modules_read(struct kernel_modules *modules, module_list *news);
void kernel_modules_deinit(struct kernel_modules *modules);

/* NULL if none of them holds the address. */
struct kernel_module *module_list_find(const module_list *list, uint64_t address);

/* Whether to read the list again before this address, which is outside the kernel's own code, is
 * looked up. Clear `uevents_are_fresh` before each round of samples. */
bool kernel_modules_may_be_stale(struct kernel_modules *modules, uint64_t address);
