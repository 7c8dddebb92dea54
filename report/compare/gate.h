/* The limits that fail a build. Each looks at every function, whatever --limit hides, and names the
 * offenders through fail(). */
#pragma once

#include "report/compare/comparison.h"

/* --fail-above: no share grew by `points`; with --absolute, nor a total by so many percent. */
bool gate_on_shares(const struct comparison *comparison, double points);

/* --fail-cost-above: neither a total nor a function that matters to it grew by `percent`. */
bool gate_on_costs(const struct comparison *comparison, double percent);
