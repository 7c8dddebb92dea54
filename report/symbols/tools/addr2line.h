/* Asking addr2line, GNU's or LLVM's, for the source of many addresses in one run. */
#pragma once

#include "report/symbols/tools/position.h"
#include "report/symbols/tools/tool_batch.h"

/* Adds a run for the file at `path`. Then give it each address with addr2line_ask(). */
void addr2line_begin(struct tool_batch *batch, const struct tool *addr2line, const char *path,
                     void *subject);
void addr2line_ask(struct tool_batch *batch, uint64_t address);

/* Does nothing if the run went well. */
void addr2line_warn_of_failure(const struct host_tool *result, const char *binary);

/* Takes the answer for one address off the output. False at the end. It points into the text. */
bool addr2line_take_answer(struct span *text, uint64_t *address, source_positions *positions);
