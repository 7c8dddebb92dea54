/* Asking addr2line, GNU's or LLVM's, for the source of many addresses in one run. */
#pragma once

#include "report/symbols/tools/tool_batch.h"

struct source_position {
    struct span function, file; /* Empty if unknown. They point into the tool's output. */
    uint32_t line;
};

/* For one address, innermost first: an inlined function, the one that it was inlined in, and so on
 * to the real function. */
typedef VEC(struct source_position) source_positions;

/* Adds a run for the file at `path`. Then give it each address with addr2line_ask(). */
void addr2line_begin(struct tool_batch *batch, const struct tool *addr2line, const char *path,
                     void *subject);
void addr2line_ask(struct tool_batch *batch, uint64_t address);

/* Does nothing if the run went well. */
void addr2line_warn_of_failure(const struct host_tool *result, const char *binary);

/* Takes the answer for one address off the output. False at the end. */
bool addr2line_take_answer(struct span *text, uint64_t *address, source_positions *positions);
