/* The tracepoint formats of a recording, from its tracing data. */
#pragma once

#include "common/containers/arena.h"
#include "common/containers/key_set.h"
#include "report/input/tracepoint.h"

/* Zeroed storage holds no formats. It owns its tracepoints, which never move. */
struct tracing_formats {
    KEY_MAP(struct tracepoint *) tracepoints; /* By their ids. */
    struct arena storage;
};

/* Adds the formats in `data`, which starts with the magic "\x17\x08Dtracing", as both perf and
 * simpleperf write it. Nothing of `data` is kept. Those before a malformed one are added. */
void tracing_formats_read(struct tracing_formats *formats, struct cursor *data);
/* `id` is the config of a tracepoint's attr. NULL if it has no format. */
const struct tracepoint *tracing_formats_find(const struct tracing_formats *formats, uint64_t id);
void tracing_formats_deinit(struct tracing_formats *formats);
