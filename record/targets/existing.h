/* The kernel reports only the names that appear while we watch. This makes up the
 * records for those that were there before, from /proc. */
#pragma once

#include "record/records.h"
#include "record/targets/target.h"

/* Only their names and maps, of all processes. */
void existing_bystanders_describe(const struct attr *attr, record_consumer *consume, void *context);
/* The records get the trailer that `attr` asks for. */
void existing_tasks_describe(const struct target *target, const struct attr *attr,
                             record_consumer *consume, void *context);
