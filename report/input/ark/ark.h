/* Traces of the ArkCompiler sampler (.aspt), as the entries that a perf.data would give. */
#pragma once

#include "report/input/entry.h"
#include "report/input/recording_info.h"

/* `bytes` is the whole file. Fills in `info`, whose `path` is set already, and warns if the trace
 * is cut short. NULL on failure. The arguments outlive the result. */
struct ark_trace *ark_trace_open(struct span bytes, const struct input_settings *settings,
                                 struct recording_info *info);
/* NULL at the end. It cannot fail. */
const struct entry *ark_trace_next(struct ark_trace *trace);
void ark_trace_close(struct ark_trace *trace);
