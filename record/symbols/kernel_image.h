/* The running kernel and its modules: where they lie, their build ids and their functions.
 *
 * The kernel takes a good part of a second to print /proc/kallsyms, and cannot seek in it. So it is
 * read once, before the recording starts, and again only for a module that comes later. Zeroed
 * storage is a kernel of which nothing is known. */
#pragma once

#include "common/perf/format.h"
#include "record/symbols/kernel_modules.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct kernel_image {
    struct build_id build_id;
    const char *anchor; /* The symbol at `start`. NULL if the kernel hides its addresses. */
    uint64_t start, end;
    uint64_t text_end; /* Up to here, no address can be a module's. */
    struct name_table functions;
    struct kernel_modules modules;
};

void kernel_image_load(struct kernel_image *kernel);
void kernel_image_deinit(struct kernel_image *kernel);

/* Appends the build ids and the mappings, with the trailer that `attr` asks for. */
void kernel_image_describe(const struct kernel_image *kernel, const struct attr *attr,
                           struct buffer *out);
/* Before a sample's kernel address is looked up: does the same for the modules that have come, as
 * of `time`. Returns whether addresses may have changed their meaning. */
bool kernel_image_follow(struct kernel_image *kernel, uint64_t address, uint64_t time,
                         const struct attr *attr, struct buffer *out);

/* `module` is the one that holds the address, or NULL. Only one thread at a time may call this. */
struct function kernel_image_find(const struct kernel_image *kernel, struct kernel_module *module,
                                  uint64_t address, char name[TABLE_NAME_SIZE]);

static inline bool kernel_image_has_own(const struct kernel_image *kernel, uint64_t address)
{
    return address - kernel->start < kernel->text_end - kernel->start;
}

/* Why there is no anchor, and the remedy, for the caller to free. */
char *kernel_image_explain_hidden(void);
