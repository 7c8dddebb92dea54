/* The running kernel and its modules: where they lie, their build ids and their functions.
 *
 * The kernel takes a good part of a second to print /proc/kallsyms, and cannot seek in it. So it is
 * read once, before the recording starts. Zeroed storage is a kernel of which nothing is known. */
#pragma once

#include "common/build_id.h"
#include "common/perf/format.h"
#include "record/symbols/name_table.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct kernel_module {
    char *name;
    uint64_t start, end;
};

struct kernel_image {
    struct build_id build_id;
    const char *anchor; /* The symbol at `start`. NULL if the kernel hides its addresses. */
    uint64_t start, end;
    VEC(struct kernel_module) modules; /* By address. */
    struct name_table functions, module_functions;
};

void kernel_image_load(struct kernel_image *kernel);
void kernel_image_deinit(struct kernel_image *kernel);

/* Appends the build ids and the mappings, with the trailer that `attr` asks for. */
void kernel_image_describe(const struct kernel_image *kernel, const struct attr *attr,
                           struct buffer *out);
struct function kernel_image_find(const struct kernel_image *kernel, uint64_t address,
                                  char name[TABLE_NAME_SIZE]);

/* Why there is no anchor, and the remedy, for the caller to free. */
char *kernel_image_explain_hidden(void);
