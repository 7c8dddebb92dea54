/* The export formats. To add one, write its file and give it a row in export.c. */
#pragma once

#include "report/compare/comparison.h"
#include "report/output/output.h"

void folded_write(struct analysis *analysis, struct output *out);
void svg_write(struct analysis *analysis, struct output *out);
void html_write(struct analysis *analysis, struct output *out);
void pprof_write(struct analysis *analysis, struct output *out);
void firefox_write(struct analysis *analysis, struct output *out);
void lnt_write(struct analysis *analysis, struct output *out);

void html_write_comparison(struct comparison *comparison, struct output *out);
