#pragma once

#include "report/compare/comparison.h"
#include "report/output/output.h"

void html_write_comparison(struct comparison *comparison, struct output *out);
