#include "common/perf/task_records.h"

enum { PROTECTION_READ = 1, PROTECTION_EXECUTE = 4, MAPPED_PRIVATE = 2, BUILD_ID_FIELD = 24 };

static const char comm_magic[8] = {'T', 'H', 'U', 'M', 'B', 'C', 'M', 'D'};

static bool in_kernel(struct record_header header)
{
    unsigned mode = header.misc & MISC_MODE_MASK;
    return mode == MODE_KERNEL || mode == MODE_GUEST_KERNEL;
}

static void take_file_identity(uint16_t misc, struct cursor *body, struct map_record *map)
{
    if (misc & MISC_MMAP_BUILD_ID) {
        uint8_t size = cursor_u8(body);
        cursor_skip(body, 3);
        map->build_id = build_id_from(span_part(cursor_take(body, BUILD_ID_MAX), 0, size));
    } else {
        map->device_major = cursor_u32(body);
        map->device_minor = cursor_u32(body);
        map->inode = cursor_u64(body);
        cursor_skip(body, 8); /* Inode generation. */
    }
}

bool map_record_decode(struct record_header header, struct cursor *body, struct map_record *map)
{
    *map = (struct map_record){
        .executable = !(header.misc & MISC_MMAP_DATA),
        .in_kernel = in_kernel(header),
    };
    map->pid = (int32_t)cursor_u32(body);
    map->tid = (int32_t)cursor_u32(body);
    map->start = cursor_u64(body);
    map->size = cursor_u64(body);
    map->offset = cursor_u64(body);
    if (header.type == RECORD_MMAP2) {
        take_file_identity(header.misc, body, map);
        cursor_skip(body, 8); /* Protection and flags: some recorders leave garbage there. */
    }
    map->path = cursor_string(body);
    return !body->overrun;
}

static void take_comm_addition(struct cursor rest, struct comm_record *comm)
{
    struct span magic = cursor_take(&rest, sizeof comm_magic);
    int32_t parent_pid = (int32_t)cursor_u32(&rest);
    struct span command = cursor_take(&rest, cursor_u32(&rest));
    bool is_there = !rest.overrun && memcmp(magic.data, comm_magic, sizeof comm_magic) == 0;

    comm->parent_pid = is_there ? parent_pid : 0;
    comm->command = is_there ? command : (struct span){0};
}

bool comm_record_decode(struct record_header header, struct cursor *body, struct comm_record *comm)
{
    comm->exec = header.misc & MISC_COMM_EXEC;
    comm->pid = (int32_t)cursor_u32(body);
    comm->tid = (int32_t)cursor_u32(body);
    comm->name = cursor_string(body);
    take_comm_addition(*body, comm);
    return !body->overrun;
}

bool fork_record_decode(struct record_header header, struct cursor *body, struct fork_record *fork)
{
    fork->existing = header.type == RECORD_FORK && (header.misc & MISC_FORK_EXISTING);
    fork->pid = (int32_t)cursor_u32(body);
    fork->parent_pid = (int32_t)cursor_u32(body);
    fork->tid = (int32_t)cursor_u32(body);
    fork->parent_tid = (int32_t)cursor_u32(body);
    fork->time = cursor_u64(body);
    return !body->overrun;
}

bool build_id_record_decode(struct record_header header, struct cursor *body,
                            struct build_id_record *entry)
{
    cursor_skip(body, 4); /* Pid of the machine. */
    struct span field = cursor_take(body, BUILD_ID_FIELD);
    size_t size = BUILD_ID_MAX;
    if (field.data && (header.misc & MISC_BUILD_ID_SIZE))
        size = MIN(field.data[BUILD_ID_MAX], size);

    entry->id = build_id_from(span_part(field, 0, size));
    entry->in_kernel = in_kernel(header);
    entry->path = cursor_string(body);
    return !body->overrun;
}

size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
    buffer_put(out, &(struct record_header){type, misc, 0}, sizeof(struct record_header));
    return out->size - sizeof(struct record_header);
}

static void pad_record(struct buffer *out, size_t start)
{
    size_t size = out->size - start;
    buffer_put_zeros(out, ALIGN_UP(size, 8) - size);
}

void record_end(struct buffer *out, size_t start)
{
    if (load_u32(out->data + start) == RECORD_HEADER_EVENT_TYPE)
        buffer_put_zeros(out,
                         EVENT_TYPE_RECORD_SIZE - MIN(out->size - start, EVENT_TYPE_RECORD_SIZE));
    pad_record(out, start);
    uint16_t size = (uint16_t)(out->size - start);
    memcpy(out->data + start + offsetof(struct record_header, size), &size, sizeof size);
}

static void end_with_trailer(struct buffer *out, size_t start, const struct attr *attr,
                             const struct sample *trailer)
{
    pad_record(out, start);
    trailer_encode(attr, trailer, out);
    record_end(out, start);
}

void map_record_encode(const struct map_record *map, const struct attr *attr,
                       const struct sample *trailer, struct buffer *out)
{
    uint16_t misc = map->in_kernel ? MODE_KERNEL : MODE_USER;
    if (!map->executable)
        misc |= MISC_MMAP_DATA;
    size_t start = record_begin(out, map->inode ? RECORD_MMAP2 : RECORD_MMAP, misc);

    buffer_put(out, (int32_t[]){map->pid, map->tid}, 8);
    buffer_put(out, (uint64_t[]){map->start, map->size, map->offset}, 24);
    if (map->inode) {
        buffer_put(out, (uint32_t[]){map->device_major, map->device_minor}, 8);
        buffer_put(out, (uint64_t[]){map->inode, 0}, 16);
        buffer_put_u32(out, PROTECTION_READ | (map->executable ? PROTECTION_EXECUTE : 0));
        buffer_put_u32(out, MAPPED_PRIVATE);
    }
    buffer_put_string(out, map->path);
    end_with_trailer(out, start, attr, trailer);
}

void comm_record_encode(const struct comm_record *comm, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out)
{
    size_t start = record_begin(out, RECORD_COMM, comm->exec ? MISC_COMM_EXEC : 0);

    buffer_put(out, (int32_t[]){comm->pid, comm->tid}, 8);
    buffer_put_string(out, comm->name);
    if (comm->parent_pid || comm->command.size) {
        buffer_put(out, comm_magic, sizeof comm_magic);
        buffer_put(out, (uint32_t[]){(uint32_t)comm->parent_pid, (uint32_t)comm->command.size}, 8);
        buffer_put(out, comm->command.data, comm->command.size);
    }
    end_with_trailer(out, start, attr, trailer);
}

void fork_record_encode(const struct fork_record *fork, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out)
{
    size_t start = record_begin(out, RECORD_FORK, fork->existing ? MISC_FORK_EXISTING : 0);

    buffer_put(out, (int32_t[]){fork->pid, fork->parent_pid, fork->tid, fork->parent_tid}, 16);
    buffer_put_u64(out, fork->time);
    end_with_trailer(out, start, attr, trailer);
}

void exit_record_encode(const struct attr *attr, const struct sample *trailer, struct buffer *out)
{
    size_t start = record_begin(out, RECORD_EXIT, 0);

    buffer_put(out, (int32_t[]){trailer->pid, 0, trailer->tid, 0}, 16);
    buffer_put_u64(out, trailer->time);
    end_with_trailer(out, start, attr, trailer);
}

void loss_record_encode(uint32_t type, uint64_t count, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out)
{
    size_t start = record_begin(out, type, 0);

    if (type == RECORD_LOST)
        buffer_put_u64(out, trailer->id);
    buffer_put_u64(out, count);
    end_with_trailer(out, start, attr, trailer);
}

void build_id_record_encode(const struct build_id_record *entry, struct buffer *out)
{
    uint16_t misc = MISC_BUILD_ID_SIZE | (entry->in_kernel ? MODE_KERNEL : MODE_USER);
    size_t start = record_begin(out, RECORD_HEADER_BUILD_ID, misc);

    buffer_put_u32(out, (uint32_t)-1); /* The host machine, not a guest. */
    buffer_put(out, entry->id.bytes, BUILD_ID_MAX);
    buffer_put(out, (uint8_t[]){entry->id.size, 0, 0, 0}, BUILD_ID_FIELD - BUILD_ID_MAX);
    buffer_put_string(out, entry->path);
    record_end(out, start);
}
