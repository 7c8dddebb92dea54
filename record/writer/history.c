#include "record/writer/history.h"

#include "common/containers/blob_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/process/tasks.h"
#include "record/records.h"
#include "record/system/clock.h"

struct chunk {
    struct chunk *next;
    size_t start, size; /* The records before `start` have left the window. */
    uint8_t bytes[];
};

struct history {
    uint64_t window, now;
    size_t max_size, size;
    struct attr attr;
    struct chunk *oldest, *newest;
    uint64_t dropped_until; /* The time of the last record that had to go for lack of room. */

    /* The state at the start of the window. */
    struct buffer timeless; /* Records that stay true: symbols, the kernel's maps and such. */
    struct tasks tasks;
    struct blob_set objects; /* What the tasks have mapped: a build id, then a path. */
    struct blob_set paths;
    VEC(struct build_id) build_ids; /* The latest of each path. */
};

struct history *history_create(uint64_t window, size_t max_size, const struct attr *attr)
{
    struct history *history = xcalloc(1, sizeof *history);

    history->window = window;
    history->max_size = max_size;
    history->attr = *attr;
    return history;
}

static void drop_oldest_chunk(struct history *history)
{
    struct chunk *chunk = history->oldest;

    history->oldest = chunk->next;
    free(chunk);
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    while (history->oldest)
        drop_oldest_chunk(history);
    buffer_deinit(&history->timeless);
    tasks_deinit(&history->tasks);
    blob_set_deinit(&history->objects);
    blob_set_deinit(&history->paths);
    vec_deinit(&history->build_ids);
    free(history);
}

static struct build_id *build_id_of(struct history *history, const char *path)
{
    uint32_t id = blob_set_intern_text(&history->paths, path);

    if (id == history->build_ids.count)
        vec_push(&history->build_ids, (struct build_id){0});
    return &history->build_ids.items[id];
}

static void remember_map(struct history *history, const struct map_record *map)
{
    struct buffer object = {0};

    buffer_put(&object, build_id_of(history, map->path), sizeof(struct build_id));
    buffer_put_string(&object, map->path);
    tasks_apply_map(&history->tasks, map,
                    blob_set_intern(&history->objects, object.data, object.size));
    buffer_deinit(&object);
}

static void remember(struct history *history, struct span record)
{
    struct record_header header = header_at(record.data);
    struct cursor body = record_body(record);
    bool is_map = header.type == RECORD_MMAP || header.type == RECORD_MMAP2;
    bool is_build_id = header.type == RECORD_HEADER_BUILD_ID;
    struct build_id_record entry;
    struct map_record map;

    if (header.type == RECORD_HEADER_EVENT_TYPE ||
        ((is_map || is_build_id) && (header.misc & MISC_MODE_MASK) == MODE_KERNEL))
        buffer_put(&history->timeless, record.data, record.size);
    else if (is_build_id && build_id_record_decode(header, &body, &entry))
        *build_id_of(history, entry.path) = entry.id;
    else if (is_map && map_record_decode(header, &body, &map) && map.executable)
        remember_map(history, &map);
    else
        tasks_follow(&history->tasks, record);
}

static void forget_old(struct history *history)
{
    uint64_t window_start = history->now - MIN(history->window, history->now);

    while (history->oldest) {
        struct chunk *chunk = history->oldest;
        struct span record = record_with_payload(chunk->bytes + chunk->start);
        if (record_time(record) > window_start) {
            if (history->size <= history->max_size)
                return;
            history->dropped_until = record_time(record);
        }
        remember(history, record);
        history->size -= record.size;
        chunk->start += record.size;
        if (chunk->start == chunk->size)
            drop_oldest_chunk(history);
    }
}

void history_add(struct history *history, struct span records, uint64_t now)
{
    if (records.size) {
        struct chunk *chunk = xmalloc(sizeof *chunk + records.size);
        *chunk = (struct chunk){.size = records.size};
        memcpy(chunk->bytes, records.data, records.size);
        *(history->oldest ? &history->newest->next : &history->oldest) = chunk;
        history->newest = chunk;
        history->size += records.size;
    }
    history->now = MAX(history->now, now);
    forget_old(history);
}

static void put_build_id(const struct build_id *id, const char *path, struct buffer *out)
{
    if (id->size)
        build_id_record_encode(&(struct build_id_record){.id = *id, .path = path}, out);
}

static void describe_process(struct history *history, const struct process *process,
                             struct buffer *out)
{
    struct sample trailer = {.pid = process->pid, .tid = process->pid};

    for (const struct mapping *mapping = address_space_next(&process->space, 0); mapping;
         mapping = address_space_next(&process->space, mapping->end)) {
        const uint8_t *object = history->objects.blobs.items[mapping->object].data;
        const struct build_id *id = (const struct build_id *)object;
        struct map_record map = {
            .pid = process->pid,
            .tid = process->pid,
            .start = mapping->start,
            .size = mapping->end - mapping->start,
            .offset = mapping->offset,
            .executable = true,
            .path = (const char *)(id + 1),
        };
        /* The process may still run a file that has since been replaced. */
        const struct build_id *latest = build_id_of(history, map.path);
        bool is_outdated = !build_id_equal(id, latest);
        if (is_outdated)
            put_build_id(id, map.path, out);
        map_record_encode(&map, &history->attr, &trailer, out);
        if (is_outdated)
            put_build_id(latest, map.path, out);
    }
}

static void write_state(struct history *history, struct output *output)
{
    struct buffer out = {0};

    output_append(output, buffer_span(&history->timeless));
    for (uint32_t path = 0; path < history->build_ids.count; path++)
        put_build_id(&history->build_ids.items[path], blob_set_text(&history->paths, path), &out);

    vec_for_each (struct task *, entry, &history->tasks.all) {
        const struct task *task = *entry;
        const struct process *process = task->process;
        bool is_leader = task->tid == process->pid;
        if (task->exit && !(is_leader && process->thread_count > 1))
            continue;
        if (task->comm)
            comm_record_encode(
                &(struct comm_record){.pid = process->pid, .tid = task->tid, .name = task->comm},
                &history->attr, &(struct sample){.pid = process->pid, .tid = task->tid}, &out);
        if (is_leader)
            describe_process(history, process, &out);
    }
    output_append(output, buffer_span(&out));
    buffer_deinit(&out);
}

void history_write(struct history *history, struct output *output)
{
    uint64_t covered = history->now - MIN(history->dropped_until, history->now);

    if (history->dropped_until && covered < history->window)
        warn("%zu KB of memory held only the last %.1f s; raise --max-size, or sample less often",
             history->max_size / 1024, (double)covered / SECOND);
    write_state(history, output);
    for (const struct chunk *chunk = history->oldest; chunk; chunk = chunk->next)
        output_append(output,
                      (struct span){chunk->bytes + chunk->start, chunk->size - chunk->start});
}
