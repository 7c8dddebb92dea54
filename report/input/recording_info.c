#include "report/input/recording_info.h"

#include "common/memory.h"

/* A binary is filed under its path and its build id, and the newest of a path under ANY_ID too. */
#define ANY_ID UINT64_MAX

static bool is_known(const struct build_id *id)
{
    return id && id->size;
}

static bool fits(const struct recorded_binary *binary, const struct build_id *id)
{
    return binary &&
           (!is_known(id) || !is_known(&binary->build_id) || build_id_equal(&binary->build_id, id));
}

static struct recorded_binary *filed_under(const struct recording_info *info, uint32_t path,
                                           uint64_t id)
{
    struct recorded_binary *const *found = key_map_find(&info->binary_of_key, path, id);
    return found ? *found : NULL;
}

static struct recorded_binary *find(const struct recording_info *info, const char *path,
                                    const struct build_id *id)
{
    uint32_t path_number = blob_set_find(&info->strings, path, strlen(path));
    struct recorded_binary *newest = filed_under(info, path_number, ANY_ID);

    if (!newest || fits(newest, id))
        return newest;
    return filed_under(info, path_number, blob_set_find(&info->strings, id->bytes, BUILD_ID_MAX));
}

const struct recorded_binary *recording_info_binary(const struct recording_info *info,
                                                    const char *path, const struct build_id *id)
{
    return find(info, path, id);
}

struct recorded_binary *recording_info_add_binary(struct recording_info *info, const char *path,
                                                  const struct build_id *id)
{
    struct recorded_binary *binary = find(info, path, id);
    uint32_t path_number = blob_set_intern_text(&info->strings, path);

    if (!binary) {
        binary = xcalloc(1, sizeof *binary);
        binary->number = (uint32_t)info->binaries.count;
        binary->path = blob_set_text(&info->strings, path_number);
        vec_push(&info->binaries, binary);
        *key_map_at(&info->binary_of_key, path_number, ANY_ID, NULL) = binary;
    }
    if (is_known(id) && !is_known(&binary->build_id)) {
        binary->build_id = *id;
        uint32_t id_number = blob_set_intern(&info->strings, id->bytes, BUILD_ID_MAX);
        *key_map_at(&info->binary_of_key, path_number, id_number, NULL) = binary;
    }
    return binary;
}

const char *recording_info_keep(struct recording_info *info, const char *text)
{
    return blob_set_keep(&info->strings, text);
}

void recording_info_deinit(struct recording_info *info)
{
    vec_for_each (struct recorded_binary *, binary, &info->binaries) {
        vec_deinit(&(*binary)->symbols);
        vec_deinit(&(*binary)->stack_ends);
        free(*binary);
    }
    vec_deinit(&info->binaries);
    vec_deinit(&info->events);
    vec_deinit(&info->caveats);
    place_table_deinit(&info->places);
    buffer_deinit(&info->tracing_data);
    vec_deinit(&info->breaks);
    key_map_deinit(&info->binary_of_key);
    blob_set_deinit(&info->strings);
}
