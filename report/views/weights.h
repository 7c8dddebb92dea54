/* How top and tree show the weight of an event and of its parts. */
#pragma once

#include "report/output/json.h"
#include "report/output/table.h"
#include "report/profile/profile.h"

/* "cpu-clock: 2000 samples, 0.500 s", after a blank line if an event went before. */
void event_heading_write(struct output *out, const struct event_total *event, bool first);
/* Opens the event's object, with its name and weight. */
void event_heading_begin_json(struct json *json, const struct event_total *event);
/* The keys "samples", "period" and "percent"; with `self`, each behind "self_". */
void weight_write_json(struct json *json, struct weight part, struct weight total, bool self);
/* The same in CSV. */
void weight_add_columns(struct table *table, bool self);
void weight_add_cells(struct table *table, struct weight part, struct weight total);
