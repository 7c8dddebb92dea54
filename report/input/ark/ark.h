/* Traces of the ArkCompiler sampler (.aspt), as the entries that a perf.data would give. */
#pragma once

#include "report/input/recording.h"

enum { ARK_HEAD_SIZE = 16 };

/* The format has no magic, so try the others first. `head` is the first ARK_HEAD_SIZE bytes of the
 * file, or all of a shorter one. */
bool ark_trace_recognize(struct span head);
/* Whether `name` will do for input_settings.ark_layout. */
bool ark_layout_is_known(const char *name);

/* `bytes` is the whole file. Fills in `info`, whose `path` is set already, and warns if the trace
 * is cut short. NULL on failure. The arguments outlive the result. */
struct ark_trace *ark_trace_open(struct span bytes, const struct input_settings *settings,
                                 struct recording_info *info);
/* NULL at the end. It cannot fail. */
const struct entry *ark_trace_next(struct ark_trace *trace);
void ark_trace_close(struct ark_trace *trace);
