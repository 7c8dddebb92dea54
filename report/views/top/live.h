/* Shows a stream while it comes in: each second, the samples of that second. */
#pragma once

#include "report/view.h"

/* `write` is given a profile that is finished, and at most how many rows an event has room for. */
struct live_view {
    unsigned needs;
    bool tells_threads_apart;
    void (*write)(struct analysis *analysis, struct output *out, uint64_t rows);
    view_writer *write_total; /* At the end. May be NULL. */
};

bool live_watch(const struct options *options, struct feed feed, const struct live_view *view);
