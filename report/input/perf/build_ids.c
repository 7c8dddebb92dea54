#include "report/input/perf/build_ids.h"

#include "common/identity.h"

/* Mappings wait only for their round. Where a file is replaced more often than this in one, the
 * older versions stay unknown. */
enum { VERSIONS_SEARCHED = 256 };

void build_ids_announce(struct build_ids *ids, const struct build_id_record *entry,
                        uint64_t record_number)
{
    uint32_t path = blob_set_intern_text(&ids->paths, entry->path);

    if (path == ids->latest.count)
        vec_push(&ids->latest, NO_ID);
    else if (build_id_equal(&ids->all.items[ids->latest.items[path]].id, &entry->id))
        return;
    vec_push(&ids->all, (struct announcement){record_number, entry->id, ids->latest.items[path]});
    ids->latest.items[path] = (uint32_t)ids->all.count - 1;
}

void build_ids_identify(const struct build_ids *ids, struct map_record *map, uint64_t record_number)
{
    uint32_t path = blob_set_find(&ids->paths, map->path, strlen(map->path));
    uint32_t at = path == NO_ID ? NO_ID : ids->latest.items[path];

    for (unsigned i = 0; i < VERSIONS_SEARCHED && at != NO_ID && !map->build_id.size; i++) {
        const struct announcement *announcement = &ids->all.items[at];
        if (announcement->record_number < record_number) {
            map->build_id = announcement->id;
            return;
        }
        at = announcement->previous;
    }
    if (at != NO_ID && !map->build_id.size)
        map->build_id = identity_lacking(IDENTITY_UNKNOWN);
}

void build_ids_deinit(struct build_ids *ids)
{
    vec_deinit(&ids->all);
    vec_deinit(&ids->latest);
    blob_set_deinit(&ids->paths);
}
