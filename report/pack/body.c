#include "report/pack/body.h"

#include "common/memory.h"
#include "common/text.h"
#include "report/binaries/archives.h"
#include "report/pack/preamble.h"
#include "report/profile/counts.h"

/* A chain gives way before the sample would outgrow a record. */
enum { ROOM_FOR_ARRAYS = RECORD_SIZE_MAX - 256, ENTRIES_PER_ROUND = 1024 };

struct body {
    struct device device;
    struct stack_builder builder;
    VEC(uint64_t) chain;
    size_t entries;
    bool has_tags;

    KEY_MAP(struct mapping) mappings; /* That served last, by a process's version and binary. */
    struct blob_set paths;
    VEC(struct build_id) announced; /* Beside those. */
};

struct body *body_create(struct profile *profile, struct locator *locator,
                         struct host_unwinder *unwinder, const struct recording_info *info)
{
    struct body *body = xcalloc(1, sizeof *body);

    device_init(&body->device, profile, locator, info);
    body->builder = (struct stack_builder){.device = &body->device, .unwinder = unwinder};
    return body;
}

void body_destroy(struct body *body)
{
    device_deinit(&body->device);
    vec_deinit(&body->builder.frames);
    vec_deinit(&body->chain);
    key_map_deinit(&body->mappings);
    blob_set_deinit(&body->paths);
    vec_deinit(&body->announced);
    free(body);
}

static bool serves(const struct mapping *mapping, uint32_t binary, uint64_t offset)
{
    return mapping->object == binary &&
           (offset == NO_ADDRESS || offset - mapping->offset < mapping->end - mapping->start);
}

/* The one that has this offset of the binary, or any for NO_ADDRESS. All zero if none has. */
static struct mapping find_mapping(struct body *body, const struct address_space *space,
                                   uint32_t binary, uint64_t offset)
{
    struct mapping *last =
        key_map_at(&body->mappings, space->version, binary, (struct mapping){.object = NO_ID});

    if (serves(last, binary, offset))
        return *last;
    for (const struct mapping *mapping = address_space_next(space, 0); mapping;
         mapping = address_space_next(space, mapping->end))
        if (serves(mapping, binary, offset))
            return *last = *mapping;
    return (struct mapping){0};
}

/* Sets an address that leads back to the frame, and returns the marker for its space. */
static uint64_t locate(struct body *body, const struct address_space *space,
                       const struct frame *frame, uint64_t *address)
{
    enum binary_kind kind = body->device.profile->binaries.items[frame->binary]->kind;
    uint64_t looked_up = frame->location - frame->is_return;

    *address = frame->location;
    if (kind == BINARY_KERNEL || kind == BINARY_MODULE)
        return CONTEXT_KERNEL;
    if (kind == BINARY_UNKNOWN && address_space_find(space, looked_up))
        return CONTEXT_GUEST_USER;
    if (kind == BINARY_FILE || kind == BINARY_VDSO) {
        struct mapping mapping = find_mapping(body, space, frame->binary, looked_up);
        *address += mapping.start - mapping.offset;
    }
    return CONTEXT_USER;
}

/* A marker goes before each frame that is no return address, and wherever the space changes. */
static struct words make_chain(struct body *body, const struct address_space *space,
                               struct stack stack, size_t room)
{
    uint64_t last_marker = 0;

    body->chain.count = 0;
    for (size_t i = 0; i < stack.depth && (body->chain.count + 2) * 8 <= room; i++) {
        const struct frame *frame = &body->device.profile->frames.items[stack.frames[i]];
        uint64_t address, marker = locate(body, space, frame, &address);
        if (marker != last_marker || !frame->is_return)
            vec_push(&body->chain, last_marker = marker);
        vec_push(&body->chain, address);
    }
    return (struct words){(const uint8_t *)body->chain.items, body->chain.count};
}

/* Only for the closing notes, on cut stacks and missing names. */
static void count(struct body *body, const struct entry *entry, struct task *task,
                  struct stack stack, struct ending ending)
{
    struct profile *profile = body->device.profile;
    const struct recorded_event *event = &body->device.recording->events.items[entry->event];
    struct bucket kind = {
        .event = profile_event(profile, event->name, event->in_nanoseconds),
        .thread = device_thread(&body->device, task),
        .ending = profile_ending(profile, ending),
    };

    profile_count(profile, stack, &kind, entry->sample.period);
}

static void put_sample(struct body *body, const struct entry *entry, struct buffer *out)
{
    struct sample sample = entry->sample;
    struct attr attr = packed_attr(&body->device.recording->events.items[entry->event]);
    struct task *task = device_task(&body->device, sample.pid, sample.tid);
    const struct address_space *space = &task->process->space;
    struct ending ending;
    struct stack stack = stack_build(&body->builder, entry, task, &ending);

    count(body, entry, task, stack, ending);
    for (size_t i = 0; i < sample.branches.count; i++)
        if (i % 3 != 2)
            frame_in_sample(&body->device, entry, task, words_at(sample.branches, i));

    if (entry->remarks)
        sample.raw = (struct span){(const uint8_t *)entry->remarks, strlen(entry->remarks) + 1};
    size_t taken = sample.raw.size + 8 * (sample.branches.count + sample.branch_counters.count);
    struct packed_tag tag = {(uint8_t)ending.end, (uint8_t)entry->span, 0};
    if (ending.binary != NO_ID)
        tag.blamed =
            ALIGN_UP(find_mapping(body, space, ending.binary, NO_ADDRESS).start, BLAMED_ALIGNMENT);
    if (taken > ROOM_FOR_ARRAYS) {
        sample.raw.size = sample.branches.count = sample.branch_counters.count = 0;
        taken = 0;
    }
    sample.chain = make_chain(body, space, stack, ROOM_FOR_ARRAYS - taken);
    if (body->chain.count < stack.depth)
        tag.end = STACK_TOO_DEEP;
    sample.id = entry->event + 1;
    sample.transaction = packed_tag_encode(tag);
    body->has_tags |= sample.transaction != 0;
    sample_encode(&attr, &sample, (uint16_t)entry->mode, out);
}

static void announce_identity(struct body *body, const struct map_record *map, struct buffer *out)
{
    /* The kernel's map has a symbol behind that name. */
    const char *name = starts_with(map->path, KERNEL_PATH) ? KERNEL_PATH : map->path;
    const struct recorded_binary *known =
        recording_info_binary(body->device.recording, name, &map->build_id);
    struct build_id id = map->build_id.size || !known ? map->build_id : known->build_id;
    uint32_t path = blob_set_intern_text(&body->paths, name);

    if (path == body->announced.count)
        vec_push(&body->announced, (struct build_id){0});
    if (!id.size || memcmp(&id, &body->announced.items[path], sizeof id) == 0)
        return;
    body->announced.items[path] = id;
    /* Without it, Linux perf would take the names of the kernel that it runs on. */
    if (map->in_kernel)
        build_id_record_encode(&(struct build_id_record){id, .in_kernel = true, .path = name}, out);
    else
        extension_put_identity(out, &(struct extension_binary){name, id});
}

/* Which library of an archive was mapped can only be told while the archive is at hand. */
static void put_map(struct body *body, struct map_record map, const struct attr *attr,
                    const struct sample *trailer, struct buffer *out)
{
    char *member = archive_resolve_map(body->device.locator, body->device.recording, &map);

    announce_identity(body, &map, out);
    map_record_encode(&map, attr, trailer, out);
    free(member);
}

/* It has the layout of a fork. */
static void put_exit(const struct fork_record *exit, const struct attr *attr,
                     const struct sample *trailer, struct buffer *out)
{
    size_t start = out->size;

    fork_record_encode(exit, attr, trailer, out);
    memcpy(out->data + start, &(uint32_t){RECORD_EXIT}, sizeof(uint32_t));
}

static void put_switch(const struct switch_entry *change, const struct attr *attr,
                       const struct sample *trailer, struct buffer *out)
{
    size_t start = record_begin(out, change->is_cpu_wide ? RECORD_SWITCH_CPU_WIDE : RECORD_SWITCH,
                                (uint16_t)((change->leaves ? MISC_SWITCH_OUT : 0) |
                                           (change->preempted ? MISC_SWITCH_PREEMPTED : 0)));
    if (change->is_cpu_wide)
        buffer_put(out, (int32_t[]){change->other_pid, change->other_tid}, 8);
    trailer_encode(attr, trailer, out);
    record_end(out, start);
}

static void put_change(struct body *body, const struct entry *entry, struct buffer *out)
{
    struct attr attr = packed_attr(body->device.recording->events.items);
    struct sample trailer = {.id = 1, .time = entry->time, .cpu = MAX(entry->cpu, 0)};

    switch (entry->kind) {
    case ENTRY_MAP:
        put_map(body, entry->map, &attr, &trailer, out);
        break;
    case ENTRY_COMM:
        comm_record_encode(&entry->comm, &attr, &trailer, out);
        break;
    case ENTRY_FORK:
        fork_record_encode(&entry->fork, &attr, &trailer, out);
        break;
    case ENTRY_EXIT:
        put_exit(&entry->fork, &attr, &trailer, out);
        break;
    case ENTRY_SWITCH:
        trailer.pid = entry->cpu_switch.pid;
        trailer.tid = entry->cpu_switch.tid;
        put_switch(&entry->cpu_switch, &attr, &trailer, out);
        break;
    default:
        /* A gap counts nothing: the count comes once, at the end. */
        loss_record_encode(RECORD_LOST, 0, &attr, &trailer, out);
    }
    device_apply(&body->device, entry);
}

void body_put_entry(struct body *body, const struct entry *entry, struct buffer *out)
{
    (entry->kind == ENTRY_SAMPLE ? put_sample : put_change)(body, entry, out);
    if (++body->entries % ENTRIES_PER_ROUND == 0)
        record_end(out, record_begin(out, RECORD_FINISHED_ROUND, 0));
}

void body_put_end(struct body *body, struct buffer *out)
{
    const struct recording_info *info = body->device.recording;

    if (info->lost) {
        struct attr attr = packed_attr(info->events.items);
        loss_record_encode(RECORD_LOST_SAMPLES, info->lost, &attr,
                           &(struct sample){.id = 1, .time = info->last_time}, out);
    }
    if (!info->truncated)
        record_end(out, extension_begin(out, EXTENSION_END));
}

uint64_t body_idle_fields(const struct body *body)
{
    return (body->device.recording->events.count == 1 ? SAMPLE_IDENTIFIER : 0U) |
           (body->has_tags ? 0U : SAMPLE_TRANSACTION);
}

/* The id is the first word of a sample, and the last of the kernel's other records. The tag is the
 * last of a sample. */
void body_put_trimmed(struct record_header header, const uint8_t *rest, uint64_t idle_fields,
                      struct buffer *out)
{
    size_t id = idle_fields & SAMPLE_IDENTIFIER ? 8 : 0, front = 0, back = 0;

    if (header.type == RECORD_SAMPLE) {
        front = id;
        back = idle_fields & SAMPLE_TRANSACTION ? 8 : 0;
    } else if (header.type < RECORD_HEADER_ATTR) {
        back = id;
    }
    header.size = (uint16_t)(header.size - front - back);
    buffer_put(out, &header, sizeof header);
    buffer_put(out, rest + front, header.size - sizeof header);
}
