/* A source file that debug information names, as it is found on this machine. */
#pragma once

#include "common/cli.h"
#include "common/cursor.h"

struct source_file {
    struct span contents;
    VEC(struct span) lines;
    bool by_rule; /* Else it is at its own path, or nowhere. */
};

/* Each of `rules` is a folder, under which ever shorter tails of `path` are tried, or OLD=NEW for a
 * path that starts with OLD. After them, `path` is taken as it is. If no file is found, the
 * result is false, and a file without lines. */
bool source_file_init(struct source_file *file, const char *path, const cli_list *rules);
void source_file_deinit(struct source_file *file);

/* Whether a rule is a folder, or has the form OLD=NEW with something at NEW. Says why not. */
bool source_rule_check(const char *rule);
