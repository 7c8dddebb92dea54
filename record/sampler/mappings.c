#include "record/sampler/mappings.h"

#include "common/perf/extension.h"
#include "record/binaries/moved_text.h"
#include "record/caveats.h"
#include "record/events/counters.h"
#include "record/events/kernel_view.h"
#include "record/system/clock.h"
#include "record/system/files.h"
#include "record/system/maps.h"

/* Nothing reports an unmap, so a process is read again after this many mappings more than it had.
 */
enum { SURPLUS_MAX = 4096, FEW_MAPPINGS = 64 };
/* Between moved text and the rest of its file there is at most what alignment leaves. */
enum { MOVED_TEXT_GAP_MAX = 4 << 20 };

/* A mapping as it is stored. That of data has no binary. */
struct placed {
    struct map_record map;
    struct binary *binary;
};

typedef VEC(struct placed) placed_list;

/* Storing. */

void mappings_begin_block(struct mappings *mappings)
{
    memset(mappings->announced, 0, sizeof mappings->announced);
}

/* An identity holds for the mappings of its path that follow it. */
static void announce(struct mappings *mappings, const struct binary *binary)
{
    uint32_t *slot =
        &mappings->announced[hash_bytes(binary->path, strlen(binary->path)) % ANNOUNCED_SLOTS];

    if (binary->identity.size && *slot != binary->id + 1)
        extension_put_identity(mappings->out,
                               &(struct extension_binary){binary->path, binary->identity});
    *slot = binary->id + 1;
}

static struct sample trailer_of(int32_t pid, int32_t tid, uint64_t time)
{
    return (struct sample){.pid = pid, .tid = tid, .time = time, .id = stored_id(0)};
}

static void store(struct mappings *mappings, struct placed placed, uint64_t time)
{
    struct sample trailer = trailer_of(placed.map.pid, placed.map.tid, time);

    if (placed.binary) {
        announce(mappings, placed.binary);
        placed.map.path = placed.binary->path;
        tasks_apply_map(mappings->tasks, &placed.map, placed.binary->id);
    }
    map_record_encode(&placed.map, &mappings->plan->tracker.attr, &trailer, mappings->out);
}

static void store_unmapping(struct mappings *mappings, struct process *process, uint64_t time)
{
    struct map_record all = {process->pid, process->pid, .executable = true, .path = UNMAPPED_PATH};

    for (const struct mapping *mapping; (mapping = address_space_next(&process->space, all.size));)
        all.size = mapping->end;
    if (all.size)
        store(mappings, (struct placed){all, NULL}, time);
    address_space_deinit(&process->space);
}

/* The kernel's records. */

static struct placed place(struct mappings *mappings, const struct map_record *map,
                           uint64_t mapped_at)
{
    struct sighting sighting = {map, mapped_at, {0}, kernel_view_of_file};
    const struct task *task = tasks_find(mappings->tasks, map->pid);

    for (size_t i = 0; i < ANCESTORS_MAX && task; i++) {
        sighting.ancestors[i] = task->process->parent;
        task = tasks_find(mappings->tasks, task->process->parent);
    }
    struct binary *binary = binaries_identify(mappings->binaries, &sighting, mappings->out);
    struct placed placed = {*map, binary};
    binary->used_at = clock_now();
    binary->user = map->pid;
    binary->user_address = map->start;
    placed.map.offset -= binary->offset_in_archive;
    return placed;
}

/* False if `old` had code, which is not there now. */
static bool add_if_moved(const struct mappings *mappings, const struct map_record *map,
                         struct mapping old, placed_list *texts)
{
    struct binary *origin = binaries_find(mappings->binaries, old.object);
    struct map_record text;

    if (!origin || !origin->is_readable || (texts->count && vec_last(texts)->binary == origin))
        return true;
    if (!moved_text_find(map, origin, old, &text))
        return false;
    vec_push(texts, (struct placed){text, origin});
    return true;
}

/* The parts of a new mapping that hold the very code that they replace. If it is still empty, the
 * mprotect() that ends the copying brings another record, and another chance. */
static void find_replaced_text(struct mappings *mappings, const struct address_space *space,
                               const struct map_record *map, placed_list *texts)
{
    if (mappings->overlaid_in == map->pid)
        add_if_moved(mappings, map, mappings->overlaid, texts);
    for (const struct mapping *old = address_space_next(space, map->start);
         old && old->start < map->start + map->size; old = address_space_next(space, old->end))
        if (!add_if_moved(mappings, map, *old, texts)) {
            mappings->overlaid = *old;
            mappings->overlaid_in = map->pid;
        }
}

static void store_as_it_came(struct mappings *mappings, struct span record)
{
    buffer_put(mappings->out, record.data, record.size);
    store_u64(mappings->out->data + mappings->out->size - TRAILER_ID_AT, stored_id(0));
}

void mappings_take(struct mappings *mappings, struct span record, uint64_t now)
{
    struct cursor body = record_body(record);
    struct map_record map;

    if (!map_record_decode(header_at(record.data), &body, &map))
        return;
    if (!map.executable) {
        if (is_file_path(map.path))
            store_as_it_came(mappings, record);
        return;
    }

    uint64_t time = record_time(record), age = time < now ? now - time : 0;
    struct placed placed = place(mappings, &map, clock_read(CLOCK_REALTIME) - age);
    struct task *task = tasks_get(mappings->tasks, map.pid, map.tid);
    placed_list texts = {0};
    if (moved_text_may_fill(&map, placed.binary))
        find_replaced_text(mappings, &task->process->space, &map, &texts);

    if (placed.binary->offset_in_archive) {
        store(mappings, placed, time);
    } else {
        announce(mappings, placed.binary);
        store_as_it_came(mappings, record);
        tasks_apply_map(mappings->tasks, &map, placed.binary->id);
    }
    vec_for_each (const struct placed, text, &texts)
        store(mappings, *text, time);
    vec_deinit(&texts);

    if (++task->process->surplus > SURPLUS_MAX)
        mappings_reread(mappings, task, time, now);
}

/* Tasks that have ended are kept for their last samples. Of those with many mappings, only the
 * latest keeps them. */
static void note_exit(struct mappings *mappings, const struct fork_record *exit, uint64_t time)
{
    const struct task *task = tasks_find(mappings->tasks, exit->pid);
    if (!task || exit->tid != exit->pid || task->process->surplus <= FEW_MAPPINGS)
        return;

    const struct task *before = tasks_find(mappings->tasks, mappings->large_and_ended);
    if (before && before != task && before->exit) {
        struct maps maps = maps_read(before->tid);
        if (!maps.all.count) /* Else its other threads go on. */
            store_unmapping(mappings, before->process, time);
        maps_deinit(&maps);
    }
    mappings->large_and_ended = exit->pid;
}

void mappings_follow(struct mappings *mappings, struct span record, uint64_t now)
{
    struct record_header header = header_at(record.data);
    struct cursor body = record_body(record);
    uint64_t time = record_time(record);
    struct fork_record fork;
    struct comm_record comm;
    struct task *parent = NULL;

    /* A child may be gone before we could read it. Its parent is likelier to be there. */
    if (header.type == RECORD_FORK && fork_record_decode(header, &body, &fork) &&
        fork.pid == fork.tid)
        parent = tasks_get(mappings->tasks, fork.parent_pid, fork.parent_tid);
    if (parent && mappings_are_doubtful(mappings, parent->process, time))
        mappings_reread(mappings, parent, time, now);

    if (header.type == RECORD_EXIT && fork_record_decode(header, &body, &fork))
        note_exit(mappings, &fork, time);
    tasks_follow(mappings->tasks, record);
    if (header.type == RECORD_COMM && comm_record_decode(header, &body, &comm) && comm.exec) {
        struct process *process = tasks_get(mappings->tasks, comm.pid, comm.tid)->process;
        process->sure_from = time;
        process->reread_at = time < mappings->doubt_until ? mappings->doubt_until : 0;
        process->surplus = 0;
    }
}

/* /proc. */

static void find_text_beside(struct mappings *mappings, const struct map_record *map,
                             const struct map_record *line, placed_list *list)
{
    uint64_t gap = line->start > map->start ? line->start - map->start - map->size
                                            : map->start - line->start - line->size;
    if (gap > MOVED_TEXT_GAP_MAX || !line->inode)
        return;

    struct placed beside = place(mappings, line, NEVER);
    struct map_record text;
    if (moved_text_find(map, beside.binary, mapping_of_record(&beside.map, 0), &text))
        vec_push(list, (struct placed){text, beside.binary});
}

/* /proc spells a path from our root, and adds " (deleted)". A binary that we know keeps its own. */
static struct placed place_line(struct mappings *mappings, const struct address_space *space,
                                const struct map_record *line)
{
    const struct mapping *old = address_space_find(space, line->start);
    struct binary *known = old ? binaries_find(mappings->binaries, old->object) : NULL;
    struct placed placed = {*line, known};

    if (known && binary_holds_file_of(known, line) && binary_is_intact(known)) {
        placed.map.offset -= known->offset_in_archive;
        return placed;
    }
    placed = place(mappings, line, NEVER);
    if (known && known->is_readable && build_id_equal(&known->identity, &placed.binary->identity) &&
        binary_is_intact(known))
        placed.binary = known;
    return placed;
}

static placed_list place_all(struct mappings *mappings, const struct address_space *space,
                             const struct maps *maps)
{
    bool wants_data = mappings->plan->tracker.attr.flags & ATTR_MMAP_DATA;
    placed_list list = {0};

    vec_for_each (const struct map_record, line, &maps->all) {
        if (!line->executable) {
            if (wants_data && is_file_path(line->path))
                vec_push(&list, (struct placed){*line, NULL});
            continue;
        }
        vec_push(&list, place_line(mappings, space, line));
        size_t count = list.count;
        if (!moved_text_may_fill(line, vec_last(&list)->binary))
            continue;
        if (line < vec_last(&maps->all))
            find_text_beside(mappings, line, line + 1, &list);
        if (line > maps->all.items && list.count == count)
            find_text_beside(mappings, line, line - 1, &list);
    }
    return list;
}

static bool is_same_mapping(const struct mapping *a, const struct mapping *b)
{
    return a && b && a->object == b->object && a->start - a->offset == b->start - b->offset;
}

static bool space_has(const struct address_space *space, const struct placed *placed)
{
    struct mapping wanted = mapping_of_record(&placed->map, placed->binary->id);

    for (const struct mapping *part; wanted.start < wanted.end; wanted.start = part->end) {
        part = address_space_find(space, wanted.start);
        if (!part || part->object != wanted.object ||
            (placed->binary->identity.size &&
             part->start - part->offset != placed->map.start - placed->map.offset))
            return false;
    }
    return true;
}

static bool would_change(const struct address_space *space, const placed_list *list)
{
    struct address_space wanted = {0};
    const struct mapping *ours, *theirs;

    vec_for_each (const struct placed, placed, list)
        if (placed->binary)
            address_space_map(&wanted, mapping_of_record(&placed->map, placed->binary->id));
    for (uint64_t at = 0;; at = ours->end) {
        ours = address_space_next(space, at);
        theirs = address_space_next(&wanted, at);
        if (!is_same_mapping(ours, theirs) || ours->start != theirs->start ||
            ours->end != theirs->end)
            break;
    }
    bool differs = ours || theirs;
    address_space_deinit(&wanted);
    return differs;
}

static void replace(struct mappings *mappings, struct process *process, const placed_list *list,
                    uint64_t time)
{
    if (would_change(&process->space, list)) {
        store_unmapping(mappings, process, time);
        vec_for_each (const struct placed, placed, list)
            store(mappings, *placed, time);
    }
    process->surplus = -(int32_t)list->count;
}

void mappings_describe(struct mappings *mappings, struct process *process)
{
    if (process->space.root)
        return;

    struct maps maps = maps_read(process->pid);
    placed_list list = place_all(mappings, &process->space, &maps);
    replace(mappings, process, &list, 0);
    vec_deinit(&list);
    maps_deinit(&maps);
}

/* Losses. */

void mappings_doubt(struct mappings *mappings, uint64_t until)
{
    mappings->doubt_until = MAX(mappings->doubt_until, until);
}

static void ask_tracker(struct mappings *mappings, uint64_t now)
{
    const struct event *bystanders = event_list_find(&mappings->plan->events, EVENT_BYSTANDERS);
    uint64_t lost =
        counters_lost(&mappings->plan->tracker) + (bystanders ? counters_lost(bystanders) : 0);

    if (lost != mappings->lost_before)
        mappings_doubt(mappings, now);
    mappings->lost_before = lost;
}

static bool tracker_counts_losses(const struct mappings *mappings)
{
    return mappings->plan->tracker.attr.read_format & READ_LOST;
}

void mappings_note_loss(struct mappings *mappings, uint64_t until, uint64_t now)
{
    if (tracker_counts_losses(mappings))
        ask_tracker(mappings, now);
    else
        mappings_doubt(mappings, until);
}

/* What one process has mapped since the record that we are at. */
struct future {
    int32_t pid;
    uint64_t after;
    struct address_space space;
};

static void note_future(void *context, struct span record)
{
    struct future *future = context;
    struct record_header header = header_at(record.data);
    struct cursor body = record_body(record);
    struct map_record map;

    if ((header.type == RECORD_MMAP || header.type == RECORD_MMAP2) &&
        map_record_decode(header, &body, &map) && map.pid == future->pid && map.executable &&
        record_time(record) > future->after)
        address_space_map(&future->space, mapping_of_record(&map, 0));
}

/* /proc shows the present, and we are at a moment in the past. A mapping that we have already was
 * there all along. Another may be newer than that moment: if the loss went on past it, or if a
 * record that is still in the rings made it. Returns whether any had to be left out. */
static bool keep_certain(const struct mappings *mappings, const struct process *process,
                         placed_list *list, uint64_t time)
{
    struct future future = {process->pid, time, {0}};
    size_t count = list->count;

    vec_for_each (const struct ring, ring, &mappings->rings->data)
        ring_preview(ring, note_future, &future);
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct placed placed = list->items[i];
        const struct mapping *later = address_space_next(&future.space, placed.map.start);
        bool may_be_newer = time < mappings->doubt_until ||
                            (later && later->start < placed.map.start + placed.map.size);
        if (!placed.binary || !may_be_newer || space_has(&process->space, &placed))
            list->items[list->count++] = placed;
    }
    address_space_deinit(&future.space);
    return list->count < count;
}

/* The record of an exec may have been lost too. */
static void reread_name(struct mappings *mappings, struct task *task, uint64_t time)
{
    struct comm_record comm = {.pid = task->process->pid, .tid = task->tid};
    struct sample trailer = trailer_of(comm.pid, comm.tid, time);
    char *name = file_text("/proc/%d/task/%d/comm", comm.pid, comm.tid);

    if (name && (!task->comm || strcmp(name, task->comm) != 0)) {
        comm.name = name;
        comm_record_encode(&comm, &mappings->plan->tracker.attr, &trailer, mappings->out);
        tasks_apply_comm(mappings->tasks, &comm);
    }
    free(name);
}

void mappings_reread(struct mappings *mappings, struct task *task, uint64_t time, uint64_t now)
{
    struct process *process = task->process;
    bool follows_loss = process->sure_from < mappings->doubt_until;
    struct maps maps = maps_read(process->pid);
    placed_list list = place_all(mappings, &process->space, &maps);

    if (tracker_counts_losses(mappings))
        ask_tracker(mappings, now);
    bool is_partial = keep_certain(mappings, process, &list, time);
    if (follows_loss && process->space.root && !maps.all.count)
        caveat("mappings may have been lost in a full ring, so some samples of processes that had "
               "ended have no names; raise -m");
    if (maps.all.count || follows_loss)
        replace(mappings, process, &list, time);
    else
        process->surplus = 0;

    if (time < mappings->doubt_until) {
        process->reread_at = mappings->doubt_until;
    } else if (is_partial) {
        process->reread_at = MAX(now, time + 1);
    } else {
        process->reread_at = 0;
        process->sure_from = time;
        if (follows_loss)
            reread_name(mappings, task, time);
    }
    vec_deinit(&list);
    maps_deinit(&maps);
}
