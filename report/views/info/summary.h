/* The top of `report info`: what a person first wants to know of a recording. */
#pragma once

#include "report/analysis.h"
#include "report/output/output.h"

/* `analysis` holds one recording. */
void summary_write(const struct analysis *analysis, struct output *out);
