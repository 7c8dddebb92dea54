/* All the views and export formats. */
#pragma once

#include "report/view.h"

/* The first is the default, and NULL ends them. */
extern const struct view *const catalogue[];
/* It only stands for the export formats, until one is chosen. */
extern const struct view export_view;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define catalogue_for_each(view)                                                                   \
    for (const struct view *const *next = catalogue, *view; ((view) = *next); next++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* What goes before a view's name on the command line. */
static inline const char *view_prefix(const struct view *view)
{
    return view->suffix ? "export --format " : "";
}
