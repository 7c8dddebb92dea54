/* How well something that a user typed fits a function's name. */
#pragma once

#include "common/buffer.h"

/* Each is closer than those before it. */
enum name_fit {
    FIT_NONE,
    FIT_WILDCARD, /* As a shell pattern: `*parse*`. */
    FIT_SHORT,    /* A short form or its inner scopes, also of a compiler's clone: `json::dump`. */
    FIT_EXACT,    /* The whole name, or all that comes before a parenthesis. */
};

struct name_pattern {
    char *text;
    char *short_form;
    char *details; /* A shell pattern for the full name: the arguments that `text` spells out. */
};

void name_pattern_init(struct name_pattern *pattern, struct span text);
void name_pattern_deinit(struct name_pattern *pattern);

enum name_fit name_pattern_fit(const struct name_pattern *pattern, const char *name);

/* What `short_form` is compared with: the name's own, without a clone's suffix. The caller frees
 * it. */
char *name_pattern_form(const char *name);
