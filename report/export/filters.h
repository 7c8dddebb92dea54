/* An export that lacks some samples says so, since it will be read far from its command line. */
#pragma once

#include "common/buffer.h"
#include "report/profile/filter.h"

/* Appends the options that make these filters, with a space between them. --event is not among
 * them: every export names its events. */
void filters_describe(struct buffer *text, const struct filter_settings *settings);
