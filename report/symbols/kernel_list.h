/* The kallsyms that a recording's kernel and modules share. Private to report/symbols. */
#pragma once

#include "report/binaries/locator.h"
#include "report/symbols/background.h"
#include "report/symbols/tables/kallsyms.h"

struct kernel_list {
    const struct recording_info *recording;
    const char *path; /* NULL if there is no list to be had. */
    struct kallsyms symbols;

    struct background reader; /* Wait for it before using `symbols`. */
    uint64_t read_up_to;
};

/* The one that --kallsyms names, or else this machine's own if that is running the same kernel. */
NEVER_NULL struct kernel_list *kernel_list_create(const struct binary *kernel,
                                                  struct locator *locator,
                                                  const struct symbol_settings *settings);
void kernel_list_destroy(struct kernel_list *list);

/* Starts kallsyms_read_past() in the background, unless the reader is busy or has got that far. */
void kernel_list_read_ahead(struct kernel_list *list, uint64_t address);
