#pragma once

#include "report/view.h"

/* A short page for one view or export format. For NULL, the page of every option, which is also the
 * man page. */
void help_print(const struct view *view);
