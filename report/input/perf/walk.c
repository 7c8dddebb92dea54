#include "report/input/perf/walk.h"

enum { READ_SIZE_MIN = 4096, VENDOR_FEATURE_BASE = (int)RECORD_ID_INDEX - FEATURE_HOSTNAME };

static void restart_window(struct record_walk *walk, struct window *window, struct source *source)
{
    if (window->block)
        block_retire(&walk->pool, window->block, window->filled);
    *window = (struct window){.block = block_create(&walk->pool, source, walk->file->data_start)};
}

void walk_restart(struct record_walk *walk)
{
    read_ahead_destroy(walk->ahead);
    walk->ahead = NULL;
    walk->may_read_ahead = source_can_reread(walk->file->source);
    restart_window(walk, &walk->stored, walk->file->source);
    restart_window(walk, &walk->unpacked, NULL);
    unpacker_deinit(&walk->unpacker);
    walk->unpacker = (struct unpacker){0};
    walk->whole_end = walk->file->data_start;
    walk->ended = false;
}

void walk_init(struct record_walk *walk, struct perf_file *file)
{
    *walk = (struct record_walk){.file = file};
    walk_restart(walk);
}

void walk_deinit(struct record_walk *walk)
{
    read_ahead_destroy(walk->ahead);
    block_release(&walk->pool, walk->stored.block);
    block_release(&walk->pool, walk->unpacked.block);
    block_pool_deinit(&walk->pool);
    unpacker_deinit(&walk->unpacker);
    buffer_deinit(&walk->large);
}

static uint64_t stored_offset(const struct record_walk *walk)
{
    return walk->stored.block->offset + walk->stored.at;
}

/* Moves what has not been walked to the start of a block. */
static void slide(struct record_walk *walk, struct window *window)
{
    struct block *old = window->block;
    struct block *next = old->users > 1 ? block_create(&walk->pool, old->source, 0) : old;

    memmove(next->data, old->data + window->at, window->filled - window->at);
    next->offset = old->source ? old->offset + window->at : walk->packed_at;
    if (next != old)
        block_retire(&walk->pool, old, window->filled);
    *window = (struct window){next, 0, window->filled - window->at};
}

static size_t read_stored(struct record_walk *walk, uint8_t *bytes, size_t size)
{
    struct perf_file *file = walk->file;
    uint64_t left = file->data_end - source_offset(file->source);

    return left ? source_read(file->source, bytes, (size_t)MIN(size, left)) : 0;
}

/* Like slide(), but to a block that has been filled already. */
static bool slide_ahead(struct record_walk *walk)
{
    struct source *source = walk->file->source;
    struct window *window = &walk->stored;
    uint64_t offset = source_offset(source);
    size_t left = window->filled - window->at;

    if (!walk->may_read_ahead || offset < BLOCK_SIZE)
        return false;
    if (!walk->ahead)
        walk->ahead = read_ahead_create(source, walk->file->data_end);

    struct block *next = block_create(&walk->pool, source, 0);
    walk->may_read_ahead = walk->ahead && read_ahead_take(walk->ahead, &next->data);
    if (!walk->may_read_ahead) {
        block_release(&walk->pool, next);
        return false;
    }
    size_t place = read_ahead_place(next->data, offset);
    next->offset = offset - place;
    memcpy(next->data + place - left, window->block->data + window->at, left);
    block_retire(&walk->pool, window->block, window->filled);
    *window = (struct window){next, place - left, place + AHEAD_SIZE};
    return source_seek(source, offset + AHEAD_SIZE);
}

static bool refill(struct record_walk *walk, struct window *window, size_t size)
{
    if (window == &walk->stored && slide_ahead(walk))
        return true;
    while (window->filled - window->at < size) {
        if (BLOCK_SIZE - window->at < size || BLOCK_SIZE - window->filled < READ_SIZE_MIN)
            slide(walk, window);
        uint8_t *room = window->block->data + window->filled;
        size_t count = window == &walk->unpacked
                           ? unpacker_read(&walk->unpacker, room, BLOCK_SIZE - window->filled)
                           : read_stored(walk, room, BLOCK_SIZE - window->filled);
        if (count == 0)
            return false;
        window->filled += count;
    }
    return true;
}

/* Whether the window has, or can get, `size` bytes: at most a record. */
static inline bool have(struct record_walk *walk, struct window *window, size_t size)
{
    return LIKELY(window->filled - window->at >= size) || refill(walk, window, size);
}

static bool end_malformed(struct record_walk *walk, uint64_t offset, const char *what)
{
    walk->ended = true;
    return perf_file_malformed(walk->file, offset, what);
}

/* The bytes have run out, between records or `inside` one. */
static bool end(struct record_walk *walk, bool inside)
{
    struct perf_file *file = walk->file;
    const char *problem = source_problem(file->source);
    bool open_ended = file->data_end == UNKNOWN_END;
    bool all_there = source_offset(file->source) == file->data_end;

    if (walk->ended)
        return false;
    walk->ended = true;
    /* A power cut can leave anything behind the last whole gzip member of a stream. */
    if (problem && !all_there && !(open_ended && source_is_gzipped(file->source)))
        return recording_fail_to_read(file->recording);
    if (inside && all_there)
        return end_malformed(walk, walk->whole_end, "a record runs past the end of the data");
    walk->cut = inside || problem || walk->large_size ||
                walk->unpacked.at < walk->unpacked.filled ||
                (open_ended ? source_is_torn(file->source) : !all_there);
    return false;
}

/* `out` may be NULL. False if the window runs dry first, or on a failure. */
static bool take_bytes(struct record_walk *walk, struct window *window, uint64_t size,
                       struct buffer *out)
{
    while (size) {
        if (!have(walk, window, 1))
            return false;
        size_t count = (size_t)MIN(size, window->filled - window->at);
        if (out && out->size + count > PART_SIZE_MAX)
            return end_malformed(walk, walk->whole_end, "a record holds more than 1 GiB");
        if (out)
            buffer_put(out, window->block->data + window->at, count);
        window->at += count;
        size -= count;
    }
    if (window == &walk->stored)
        walk->whole_end = stored_offset(walk);
    return true;
}

bool walk_take_payload(struct record_walk *walk, struct buffer *payload)
{
    uint64_t size = walk->payload_size;

    walk->payload_size = 0;
    return take_bytes(walk, &walk->stored, size, payload) || end(walk, true);
}

size_t walk_following(const struct record_walk *walk)
{
    const struct window *window = walk->unpacking ? &walk->unpacked : &walk->stored;
    return window->filled - window->at;
}

void walk_skip(struct record_walk *walk, size_t size, uint64_t count)
{
    (walk->unpacking ? &walk->unpacked : &walk->stored)->at += size;
    walk->whole_end = stored_offset(walk);
    walk->count += count;
}

static inline void take_record(struct record_walk *walk, struct window *window,
                               struct record *record)
{
    record->body.data = window->block->data + window->at + RECORD_HEADER_SIZE;
    record->body.size = record->header.size - (size_t)RECORD_HEADER_SIZE;
    record->number = walk->count++;
    window->at += record->header.size;
    walk->block = window->block;
}

/* For simpleperf's own records, `misc` is the upper half of the size. */
static bool begin_large(struct record_walk *walk, struct record_header header)
{
    if (LIKELY(header.type < SIMPLEPERF_KALLSYMS || header.type > SIMPLEPERF_DEBUG || !header.misc))
        return false;
    walk->large.size = 0;
    walk->large_size = (uint64_t)header.misc << 16 | header.size;
    return true;
}

/* False if the window runs dry first. */
static bool finish_large(struct record_walk *walk, struct window *window, struct record *record)
{
    if (!take_bytes(walk, window, walk->large_size - walk->large.size, &walk->large))
        return false;
    walk->large_size = 0;
    record->header = record_header_at(walk->large.data, record->swap);
    record->body =
        (struct span){walk->large.data + RECORD_HEADER_SIZE, walk->large.size - RECORD_HEADER_SIZE};
    record->number = walk->count++;
    return true;
}

static bool take_unpacked(struct record_walk *walk, struct record *record)
{
    struct window *window = &walk->unpacked;

    record->offset = walk->packed_at;
    if (walk->large_size)
        return finish_large(walk, window, record);
    if (!have(walk, window, RECORD_HEADER_SIZE))
        return false;
    record->header = record_header_at(window->block->data + window->at, record->swap);
    if (begin_large(walk, record->header))
        return finish_large(walk, window, record);
    if (record->header.size < RECORD_HEADER_SIZE)
        return end_malformed(walk, record->offset, "a compressed record has no size");
    if (!have(walk, window, record->header.size))
        return false;
    take_record(walk, window, record);
    return true;
}

/* A record may go on in the next compressed one. */
static bool next_unpacked(struct record_walk *walk, struct record *record)
{
    if (take_unpacked(walk, record))
        return true;
    walk->unpacking = false;
    if (walk->unpacker.problem && !walk->ended)
        return end_malformed(walk, walk->packed_at, "zstd cannot decompress this record");
    return false;
}

static bool begin_unpacking(struct record_walk *walk, const struct record *record)
{
    struct cursor c = record_cursor(record);
    uint64_t size = record->header.type == RECORD_COMPRESSED2 ? cursor_u64(&c) : UINT64_MAX;

    if (!unpacker_is_available()) {
        walk->ended = true;
        return recording_fail(
            walk->file->recording,
            "%s is compressed with zstd, and this report was built without libzstd; "
            "unpack it with `perf inject -i IN -o OUT`, or record without perf's -z",
            walk->file->info->path);
    }
    walk->unpacker.input = cursor_take(&c, MIN(size, cursor_left(&c)));
    walk->unpacking = true;
    walk->packed_at = record->offset;
    if (walk->unpacked.filled == 0)
        walk->unpacked.block->offset = record->offset;
    return true;
}

/* What the recorder's own records mean for the framing. */
static bool frame_special(struct record_walk *walk, struct record *record)
{
    struct cursor c = record_cursor(record);
    uint32_t type = record->header.type;

    if (record->number == 0)
        walk->vendor_features = walk->file->piped && type == RECORD_ID_INDEX;
    walk->vendor_features &= type >= RECORD_ID_INDEX && type <= RECORD_HEADER_FEATURE;

    if (walk->vendor_features) {
        record->header.misc = (uint16_t)(type - VENDOR_FEATURE_BASE);
        record->header.type = RECORD_VENDOR_FEATURE;
    } else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
        return begin_unpacking(walk, record);
    } else if (type == RECORD_AUXTRACE) {
        walk->payload_size = cursor_u64(&c);
    } else if (type == RECORD_HEADER_TRACING_DATA && record->body.size <= 8) {
        walk->payload_size = cursor_u32(&c); /* Old simpleperf has it inside the record instead. */
    }
    return true;
}

/* Where a recorder stopped without warning, the file may go on with zeros or stale blocks. */
static bool end_at_bad_size(struct record_walk *walk, const struct record *record)
{
    struct perf_file *file = walk->file;

    if (file->piped ? record->header.type == 0 : file->data_end == UNKNOWN_END)
        return end(walk, true);
    return end_malformed(walk, record->offset, "a record is smaller than its own header");
}

bool walk_next(struct record_walk *walk, struct record *record)
{
    struct window *window = &walk->stored;

    record->swap = walk->file->swap;
    if (UNLIKELY(walk->unpacking) && next_unpacked(walk, record))
        return true;
    if (UNLIKELY(walk->ended || (walk->payload_size && !walk_take_payload(walk, NULL))))
        return false;

    if (!have(walk, window, RECORD_HEADER_SIZE))
        return end(walk, window->at < window->filled);
    record->header = record_header_at(window->block->data + window->at, record->swap);
    record->offset = stored_offset(walk);
    if (begin_large(walk, record->header))
        return finish_large(walk, window, record) || end(walk, true);
    if (UNLIKELY(record->header.size < RECORD_HEADER_SIZE))
        return end_at_bad_size(walk, record);
    if (!have(walk, window, record->header.size))
        return end(walk, true);

    take_record(walk, window, record);
    walk->whole_end = stored_offset(walk);
    if (record->header.type < RECORD_HEADER_ATTR)
        return true;
    return frame_special(walk, record);
}
