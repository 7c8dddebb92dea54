/* Runs of tools that are put together one by one and then started side by side. Zeroed storage is
 * an empty batch, and it owns the arguments, input and output of its runs. */
#pragma once

#include "common/containers/arena.h"
#include "report/symbols/tools/toolbox.h"

struct tool_run {
    VEC(const char *) arguments;
    struct buffer input;
    void *subject; /* The caller's. */
};

struct tool_batch {
    VEC(struct tool_run) runs;
    struct arena text;
};

/* `result` is released when this returns. */
typedef void tool_finished(void *context, void *subject, const struct host_tool *result);

/* Begins a run. The next three functions add to the newest one. */
void tool_batch_add(struct tool_batch *batch, const struct tool *tool, void *subject);
void tool_batch_argument(struct tool_batch *batch, const char *format, ...) PRINTF_LIKE(2, 3);
/* A path, in a form that the tool cannot take for an option. */
void tool_batch_file(struct tool_batch *batch, const char *path);
struct buffer *tool_batch_input(struct tool_batch *batch);

/* Runs them all, and leaves the batch empty. If `activity` is NULL, it prints nothing. */
void tool_batch_run(struct tool_batch *batch, const char *activity, tool_finished *finished,
                    void *context);

bool tool_succeeded(const struct host_tool *result);
/* The tool and what went wrong, in its own words if it had any. The caller frees it. */
NEVER_NULL char *tool_describe_failure(const struct host_tool *result);
