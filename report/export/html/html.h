#pragma once

#include "report/compare/comparison.h"
#include "report/view.h"

extern const struct view html_view;

void html_write_comparison(struct comparison *comparison, struct output *out);
