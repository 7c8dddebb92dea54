/* Identities that come as records. Each speaks for the mappings of its path that follow it in the
 * file, since a binary can be replaced while it is being recorded. Zeroed storage has none. */
#pragma once

#include "common/containers/blob_set.h"
#include "common/perf/task_records.h"

struct announcement {
    uint64_t record_number;
    struct build_id id;
    uint32_t previous; /* For the same path, or NO_ID. */
};

struct build_ids {
    VEC(struct announcement) all;
    struct blob_set paths;
    VEC(uint32_t) latest; /* In `all`, by the numbers in `paths`. */
};

void build_ids_announce(struct build_ids *ids, const struct build_id_record *entry,
                        uint64_t record_number);
/* Gives the map its build id, unless it has one or none was announced. */
void build_ids_identify(const struct build_ids *ids, struct map_record *map,
                        uint64_t record_number);
void build_ids_deinit(struct build_ids *ids);
