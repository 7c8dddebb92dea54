/* thumbprof.conf: a project's usual options, as lines `option = value`. It may come with a
 * checkout, so it can name no program to run and no file to send. */
#pragma once

#include "common/containers/vec.h"
#include "common/cursor.h"

struct config_entry {
    const char *option; /* As it would be typed. */
    char *value;        /* A path leads from the current folder. */
    bool is_missing;    /* It names a file or folder that is not there. */
    unsigned line;
};

/* Zeroed storage is empty. */
struct config {
    char *path;
    VEC(struct config_entry) entries;
};

/* From the current folder, or the nearest above it that has one. To have none is no failure. */
bool config_load(struct config *config);
/* For a file at `config->path`. */
bool config_parse(struct config *config, struct span text);
void config_deinit(struct config *config);
