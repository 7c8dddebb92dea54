#include "report/profile/profile.h"

#include "common/identity.h"
#include "common/memory.h"

enum frame_role { ROLE_EXACT, ROLE_RETURN, ROLE_INLINED };

const char *profile_string(struct profile *profile, const char *text)
{
    return blob_set_keep(&profile->strings, text);
}

uint32_t profile_event(struct profile *profile, const char *name, bool in_nanoseconds)
{
    uint32_t id = blob_set_intern_text(&profile->event_keys, name);
    if (id == profile->events.count)
        vec_push(&profile->events, (struct event_total){.name = profile_string(profile, name),
                                                        .in_nanoseconds = in_nanoseconds});
    return id;
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

uint32_t profile_cluster(struct profile *profile, const char *name, uint32_t sum)
{
    name = profile_string(profile, name);
    for (uint32_t i = 0; i < profile->clusters.count; i++)
        if (profile->clusters.items[i].name == name)
            return i + 1;
    vec_push(&profile->clusters, (struct cluster){name, sum});
    return (uint32_t)profile->clusters.count;
}

uint32_t profile_binary(struct profile *profile, const struct binary *binary)
{
    /* Recordings share a binary only where a build id proves it the same, and its frames do not
     * depend on where it was loaded. */
    bool shared = binary->kind == BINARY_LABEL ||
                  (binary->kind == BINARY_FILE && identity_is_known(&binary->build_id));
    uint64_t key[7] = {
        blob_set_intern_text(&profile->strings, binary->path),
        (uint64_t)binary->kind << 32 | (uint32_t)binary->pid,
        binary->anchor_address,
        shared ? 0 : (uintptr_t)binary->recording,
    };
    memcpy(&key[4], binary->build_id.bytes, BUILD_ID_MAX);

    uint32_t id = blob_set_intern(&profile->binary_keys, key, sizeof key);
    if (id == profile->binaries.count) {
        struct binary *added = xmalloc(sizeof *added);
        *added = *binary;
        added->id = id;
        added->path = profile_string(profile, binary->path);
        added->name = last_part(added->path);
        if (binary->anchor_symbol)
            added->anchor_symbol = profile_string(profile, binary->anchor_symbol);
        vec_push(&profile->binaries, added);
    }
    return id;
}

uint32_t profile_thread(struct profile *profile, struct thread thread)
{
    thread.comm = profile_string(profile, thread.comm);
    if (profile->merges_threads)
        thread.pid = thread.tid = 0;
    uint64_t ids = (uint64_t)(uint32_t)thread.pid << 32 | (uint32_t)thread.tid;
    key_map_add(&profile->threads, ids, (uintptr_t)thread.comm, thread);
    return profile->threads.latest;
}

static uint32_t intern_frame(struct profile *profile, uint64_t key, enum frame_role role,
                             const struct frame *frame)
{
    key_map_add(&profile->frames, key, (uint64_t)frame->binary << 2 | role, *frame);
    return profile->frames.latest;
}

uint32_t profile_frame(struct profile *profile, uint32_t binary, uint64_t location, bool is_return)
{
    struct frame frame = {location, binary, is_return, NO_ID, NO_ADDRESS, .inlined = NO_ID};
    return intern_frame(profile, location, is_return ? ROLE_RETURN : ROLE_EXACT, &frame);
}

uint32_t profile_add_inlined(struct profile *profile, uint32_t outer, uint32_t function)
{
    struct frame frame = profile->frames.items[outer];
    frame.function = function;
    frame.file = NULL;
    frame.line = 0;
    frame.inlined = NO_ID;

    uint32_t id = intern_frame(profile, outer, ROLE_INLINED, &frame);
    profile->frames.items[outer].inlined = id;
    return id;
}

uint32_t profile_function(struct profile *profile, struct function function)
{
    uint32_t name = blob_set_intern_text(&profile->strings, function.name);
    function.name = blob_set_text(&profile->strings, name);
    key_map_add(&profile->functions, (uint64_t)function.binary << 32 | name, function.address,
                function);
    return profile->functions.latest;
}

uint32_t profile_label(struct profile *profile, const char *text)
{
    uint32_t binary = profile_binary(profile, &(struct binary){.kind = BINARY_LABEL, .path = ""});
    uint32_t function = profile_function(
        profile, (struct function){text, binary, .named = true, .address = NO_ADDRESS});
    uint32_t frame = profile_frame(profile, binary, function, false);

    profile->frames.items[frame].function = function;
    return frame;
}

uint32_t profile_cut_label(struct profile *profile, enum stack_end end)
{
    if (!profile->cut_labels[end]) {
        char *text = xformat("[cut: %s]", stack_end_reason(end));
        profile->cut_labels[end] = profile_label(profile, text) + 1;
        free(text);
    }
    return profile->cut_labels[end] - 1;
}

uint32_t profile_ending(struct profile *profile, struct ending ending)
{
    key_map_add(&profile->endings, (uint64_t)ending.binary << 32 | ending.end << 1 | ending.is_wait,
                (uint64_t)ending.fields << 32 | ending.joint, ending);
    return profile->endings.latest;
}

void profile_deinit(struct profile *profile)
{
    vec_deinit(&profile->events);
    vec_deinit(&profile->clusters);
    vec_free_all(&profile->binaries);
    key_map_deinit(&profile->threads);
    key_map_deinit(&profile->frames);
    key_map_deinit(&profile->functions);
    key_map_deinit(&profile->endings);
    vec_deinit(&profile->buckets);
    vec_deinit(&profile->first_bucket);
    vec_deinit(&profile->bucket_of_frame);
    vec_deinit(&profile->timeline);
    vec_deinit(&profile->cuts);
    blob_set_deinit(&profile->strings);
    blob_set_deinit(&profile->stacks);
    blob_set_deinit(&profile->binary_keys);
    blob_set_deinit(&profile->event_keys);
    hash_index_deinit(&profile->bucket_index);
    hash_index_deinit(&profile->finished_index);
}
