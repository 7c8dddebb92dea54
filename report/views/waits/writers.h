/* The two forms of `report waits`. The schedule is named, and the lists are settled. */
#pragma once

#include "report/analysis.h"
#include "report/output/output.h"
#include "report/views/waits/longest.h"

/* Each list holds the waits of one thread in one place. */
void waits_write_text(const struct analysis *analysis, const struct longest_waits *lists,
                      size_t list_count, struct output *out);
void waits_write_json(const struct analysis *analysis, const struct longest_waits *longest,
                      struct output *out);
