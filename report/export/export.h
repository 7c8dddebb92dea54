/* The export formats. To add one, write its file and give it a row in export.c. */
#pragma once

#include "report/analysis.h"
#include "report/output/output.h"

/* Each writes the whole profile to `out`, or fails with a message. */
bool folded_write(struct analysis *analysis, struct output *out);
bool svg_write(struct analysis *analysis, struct output *out);
bool pprof_write(struct analysis *analysis, struct output *out);
bool firefox_write(struct analysis *analysis, struct output *out);
