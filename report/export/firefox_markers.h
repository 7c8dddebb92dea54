/* Waits as the Firefox Profiler's markers: intervals in a thread's marker chart. */
#pragma once

#include "report/output/json.h"
#include "report/schedule/story.h"

struct marker {
    const struct wait *wait;
    uint32_t stack; /* A row of its track's stack table, or NO_ID. */
};

typedef VEC(struct marker) marker_list;

/* The table's names are the track's strings from `first_name` on. Times count from `zero`. */
void markers_write_table(struct json *json, struct storyteller *teller, const marker_list *markers,
                         size_t first_name, uint64_t zero);
/* Appends those names to the track's strings. */
void markers_write_names(struct json *json);
void markers_write_schema(struct json *json);
