/* The trace of ARM's Statistical Profiling Extension, from the AUX rings into records. */
#pragma once

#include "record/sampler/rings.h"

/* Appends what a decoder needs first: TIME_CONV, AUXTRACE_INFO and CPU_MAP. */
void spe_trace_describe(const struct event *spe, const struct rings *rings, struct buffer *out);
/* Appends an AUXTRACE record, with its bytes behind it, for each ring that has some. */
void spe_trace_drain(const struct event *spe, struct rings *rings, struct buffer *out);
