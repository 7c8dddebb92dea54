/* One binary's search: where its files may lie, and whether what lies there is really it. */
#pragma once

#include "report/binaries/file_index.h"
#include "report/binaries/locator.h"
#include "report/binaries/this_machine.h"

/* What all searches share. It owns the files that they find. */
struct search_places {
    const struct symbol_settings *settings;
    struct this_machine machine;
    struct file_index index;
    bool indexed;
    struct buffer own_vdso;
    VEC(struct located_file *) opened;
};

struct search_result {
    struct binary_files files;
    char *refusal; /* Why the first file that had the right name was not used, or NULL. */
};

struct search_result search_for_binary(struct search_places *places, const struct binary *binary);
void search_places_deinit(struct search_places *places);
