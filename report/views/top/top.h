/* top, for `run`, which ends in it. */
#pragma once

#include "report/view.h"
#include "report/views/top/sort_keys.h"

struct top_options {
    struct options shared;
    const char *sort;
    bool branches, live;

    /* From top_prepare(). */
    struct sort_order order;
    unsigned needs;
};

extern const struct view top_view;

/* False on bad usage. */
bool top_prepare(struct top_options *own);
enum exit_status top_show(const struct top_options *own);
/* Draws each second of the stream that `feed` gives, until it ends. */
bool top_watch(const struct top_options *own, struct feed feed);
