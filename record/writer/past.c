#include "record/writer/past.h"

#include "common/containers/key_set.h"
#include "common/jit_map.h"
#include "common/memory.h"
#include "common/perf/extension.h"
#include "common/process/mapping_path.h"
#include "record/records.h"
#include "record/system/maps.h"

enum { WORTH_PRUNING = 256 << 10 };

void past_deinit(struct past *past)
{
    tasks_deinit(&past->tasks);
    blob_set_deinit(&past->objects);
    blob_set_deinit(&past->paths);
    vec_deinit(&past->identities);
    buffer_deinit(&past->facts);
}

static bool is_of_kernel(struct span record)
{
    return (header_at(record.data).misc & MISC_MODE_MASK) == MODE_KERNEL;
}

static bool is_user_code(struct span record, struct map_record *map)
{
    struct record_header header = header_at(record.data);
    struct cursor body = record_body(record);

    return (header.type == RECORD_MMAP || header.type == RECORD_MMAP2) && !is_of_kernel(record) &&
           map_record_decode(header, &body, map) && map->executable;
}

static bool is_announcement(struct span record, struct extension_binary *binary)
{
    return !is_of_kernel(record) &&
           extension_take_identity(header_at(record.data), record_body(record), binary);
}

static struct build_id latest_identity(const struct past *past, const char *path)
{
    uint32_t number = blob_set_find(&past->paths, path, strlen(path));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each path has an identity. */
    return number == NO_ID ? (struct build_id){0} : past->identities.items[number];
}

static void learn_identity(struct past *past, const struct extension_binary *binary)
{
    uint32_t number = blob_set_intern_text(&past->paths, binary->path);

    if (number == past->identities.count) {
        vec_push(&past->identities, binary->build_id);
        past->added += sizeof binary->build_id + strlen(binary->path);
    }
    past->identities.items[number] = binary->build_id;
}

static void learn_map(struct past *past, const struct map_record *map)
{
    struct build_id identity = latest_identity(past, map->path);
    struct buffer object = {0};
    size_t known = past->objects.blobs.count;

    buffer_put(&object, &identity, sizeof identity);
    buffer_put_string(&object, map->path);
    uint32_t number = blob_set_intern(&past->objects, object.data, object.size);
    past->added += number == known ? object.size : 0;
    tasks_apply_map(&past->tasks, map, number);
    buffer_deinit(&object);
}

void past_add(struct past *past, struct span record)
{
    uint32_t type = header_at(record.data).type;
    bool is_about_code =
        type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_HEADER_BUILD_ID;
    struct extension_binary binary;
    struct map_record map;
    struct cursor body = record_body(record);

    if (type == RECORD_SAMPLE ||
        (type == RECORD_HEADER_EVENT_TYPE && extension_open(&body) == EXTENSION_BREAK))
        return;
    if (is_announcement(record, &binary)) {
        learn_identity(past, &binary);
    } else if (is_user_code(record, &map)) {
        learn_map(past, &map);
    } else if (type == RECORD_HEADER_EVENT_TYPE || (is_about_code && is_of_kernel(record))) {
        buffer_put(&past->facts, record.data, record.size);
        past->added += record.size;
    } else {
        tasks_follow(&past->tasks, record);
    }
}

static struct extension_binary object_of(const struct past *past, const struct mapping *mapping)
{
    const struct build_id *identity = (const void *)past->objects.blobs.items[mapping->object].data;
    return (struct extension_binary){(const char *)(identity + 1), *identity};
}

static void announce(struct extension_binary binary, struct buffer *out)
{
    if (binary.build_id.size)
        extension_put_identity(out, &binary);
}

static void describe_process(struct past *past, const struct process *process,
                             const struct attr *attr, struct buffer *out)
{
    struct sample trailer = {.pid = process->pid, .tid = process->pid};

    for (const struct mapping *mapping = address_space_next(&process->space, 0); mapping;
         mapping = address_space_next(&process->space, mapping->end)) {
        struct extension_binary binary = object_of(past, mapping);
        struct map_record map = {
            .pid = process->pid,
            .tid = process->pid,
            .start = mapping->start,
            .size = mapping->end - mapping->start,
            .offset = mapping->offset,
            .executable = true,
            .path = binary.path,
        };
        /* The process may still run a file that has since been replaced. */
        struct extension_binary latest = {binary.path, latest_identity(past, binary.path)};
        bool is_outdated = !build_id_equal(&binary.build_id, &latest.build_id);
        if (is_outdated)
            announce(binary, out);
        map_record_encode(&map, attr, &trailer, out);
        if (is_outdated)
            announce(latest, out);
    }
}

static bool is_described(const struct task *task)
{
    return !task->exit || (task->tid == task->process->pid && task->process->thread_count > 1);
}

void past_describe(struct past *past, const struct attr *attr, struct buffer *out)
{
    buffer_put(out, past->facts.data, past->facts.size);
    for (uint32_t i = 0; i < past->identities.count; i++)
        announce(
            (struct extension_binary){blob_set_text(&past->paths, i), past->identities.items[i]},
            out);

    vec_for_each (struct task *, entry, &past->tasks.all) {
        const struct task *task = *entry;
        const struct process *process = task->process;
        struct comm_record comm = {.pid = process->pid, .tid = task->tid, .name = task->comm};
        if (task->tid == process->pid) {
            comm.parent_pid = process->parent;
            comm.command = buffer_span(&process->command);
        }
        if (is_described(task) && task->comm)
            comm_record_encode(&comm, attr, &(struct sample){.pid = process->pid, .tid = task->tid},
                               out);
        if (is_described(task) && task->tid == process->pid)
            describe_process(past, process, attr, out);
    }
}

bool past_is_overgrown(const struct past *past)
{
    return past->added > past->kept + WORTH_PRUNING;
}

static void need(struct needs *needs, struct extension_binary binary)
{
    blob_set_intern_text(&needs->paths, binary.path);
    blob_set_intern(&needs->identities, &binary.build_id, sizeof binary.build_id);
}

/* JIT code is listed under its process's map. */
static void need_mapping(struct needs *needs, struct extension_binary binary, int32_t pid)
{
    need(needs, binary);
    if (path_is_anonymous(binary.path)) {
        char *path = xformat(JIT_MAP_PATH, pid);
        need(needs, (struct extension_binary){.path = path});
        free(path);
    }
}

void past_note_need(const struct past *past, struct span record, struct needs *needs)
{
    struct extension_binary binary;
    struct map_record map;

    if (is_announcement(record, &binary))
        need(needs, binary);
    else if (is_user_code(record, &map))
        need_mapping(needs, (struct extension_binary){map.path, latest_identity(past, map.path)},
                     map.pid);
}

static void note_needs_of_tasks(const struct past *past, struct needs *needs)
{
    vec_for_each (struct task *, task, &past->tasks.all) {
        const struct address_space *space = &(*task)->process->space;
        if (is_described(*task) && (*task)->tid == (*task)->process->pid)
            for (const struct mapping *mapping = address_space_next(space, 0); mapping;
                 mapping = address_space_next(space, mapping->end))
                need_mapping(needs, object_of(past, mapping), (*task)->tid);
    }
}

/* Whether a list of symbols or stack ends has an entry that is not in `seen`, which gets them all.
 */
static bool has_news(uint32_t kind, struct cursor list, uint64_t binary, struct key_set *seen)
{
    struct extension_symbol symbol;
    struct extension_stack_end stop;
    size_t known = seen->keys.count;

    while (kind == EXTENSION_SYMBOLS && extension_take_symbol(&list, &symbol))
        key_set_intern(seen, binary << 1, symbol.address);
    while (kind == EXTENSION_STACK_ENDS && extension_take_stack_end(&list, &stop))
        key_set_intern(seen, binary << 1 | 1, stop.location);
    return seen->keys.count > known;
}

static bool is_needed(struct span record, const struct needs *needs, struct key_set *seen)
{
    struct cursor body = record_body(record);
    struct extension_binary binary;

    if (is_announcement(record, &binary))
        return blob_set_find(&needs->paths, binary.path, strlen(binary.path)) != NO_ID;
    uint32_t kind =
        header_at(record.data).type == RECORD_HEADER_EVENT_TYPE ? extension_open(&body) : 0;
    if ((kind != EXTENSION_SYMBOLS && kind != EXTENSION_STACK_ENDS) ||
        !extension_take_binary(&body, &binary) || !is_file_path(binary.path))
        return true;

    uint64_t path = blob_set_find(&needs->paths, binary.path, strlen(binary.path));
    uint64_t identity = blob_set_find(&needs->identities, &binary.build_id, sizeof binary.build_id);
    return path != NO_ID && identity != NO_ID && has_news(kind, body, path << 31 | identity, seen);
}

void past_prune(struct past *past, const struct attr *attr, struct needs *needs)
{
    struct buffer state = {0};
    struct key_set seen = {0};

    note_needs_of_tasks(past, needs);
    past_describe(past, attr, &state);
    past_deinit(past);
    *past = (struct past){0};
    for (size_t at = 0; at < state.size; at += header_at(state.data + at).size)
        if (is_needed(record_with_payload(state.data + at), needs, &seen))
            past_add(past, record_with_payload(state.data + at));
    past->kept = past->added;
    past->added = 0;

    buffer_deinit(&state);
    key_set_deinit(&seen);
    blob_set_deinit(&needs->paths);
    blob_set_deinit(&needs->identities);
}
