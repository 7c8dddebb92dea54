/* The waits of one thread that may yet explain another's: a thread that wakes another late may
 * itself have been kept waiting. Zeroed storage has none. */
#pragma once

#include "common/containers/vec.h"
#include "report/schedule/wait.h"

struct recent_waits {
    VEC(struct wait *) waits; /* A few dozen at most, in no order. */
};

/* In time order. It retains the wait. */
void recent_waits_add(struct recent_waits *recent, struct wait *wait);
/* What kept their thread from running during `wait`, if that is a good part of it. */
struct cause recent_waits_explain(const struct recent_waits *recent, const struct wait *wait);
void recent_waits_deinit(struct recent_waits *recent);
