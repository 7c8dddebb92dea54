#include "common/perf/extension.h"

#include "common/identity.h"
#include "common/perf/task_records.h"

/* It lies where an old event-type record has the event's number, and is no such number. */
static const char magic[8] = {'T', 'H', 'U', 'M', 'B', 'P', 'R', 'F'};

enum { LIST_END = 0, SYMBOL_ENTRY = 1 };
enum { PART_SIZE = 32768 };

size_t extension_begin(struct buffer *out, enum extension_kind kind)
{
    size_t start = record_begin(out, RECORD_HEADER_EVENT_TYPE, 0);

    buffer_put(out, magic, sizeof magic);
    buffer_put_u32(out, kind);
    buffer_put_u32(out, 0);
    return start;
}

void extension_put_version(struct buffer *out, uint32_t flags)
{
    size_t start = extension_begin(out, EXTENSION_VERSION);

    buffer_put(out, (uint32_t[]){FORMAT_VERSION, flags}, 8);
    record_end(out, start);
}

void extension_put_parts(struct buffer *out, enum extension_kind kind, struct span whole)
{
    for (size_t offset = 0; offset < whole.size; offset += PART_SIZE) {
        size_t size = MIN(whole.size - offset, PART_SIZE);
        size_t start = extension_begin(out, kind);
        buffer_put(out, (uint32_t[]){(uint32_t)whole.size, (uint32_t)offset, (uint32_t)size}, 12);
        buffer_put(out, whole.data + offset, size);
        record_end(out, start);
    }
}

uint32_t extension_open(struct cursor *body)
{
    if (cursor_left(body) < sizeof magic + 8 || memcmp(body->at, magic, sizeof magic) != 0)
        return 0;
    cursor_skip(body, sizeof magic);
    uint32_t kind = cursor_u32(body);
    cursor_skip(body, 4);
    return kind;
}

void extension_put_binary(struct buffer *out, const struct extension_binary *binary)
{
    buffer_put_string(out, binary->path);
    buffer_put_u8(out, binary->build_id.size);
    buffer_put(out, binary->build_id.bytes, binary->build_id.size);
}

void extension_put_symbol(struct buffer *out, const struct extension_symbol *symbol)
{
    buffer_put_u8(out, SYMBOL_ENTRY);
    buffer_put_uleb(out, symbol->location);
    buffer_put_uleb(out, symbol->size);
    buffer_put_uleb(out, symbol->address - symbol->location);
    buffer_put_string(out, symbol->name);
}

void extension_put_stack_end(struct buffer *out, const struct extension_stack_end *stop)
{
    buffer_put_u8(out, stop->end);
    buffer_put_uleb(out, stop->location);
}

void extension_end_list(struct buffer *out, size_t start)
{
    buffer_put_u8(out, LIST_END);
    record_end(out, start);
}

bool extension_take_binary(struct cursor *body, struct extension_binary *binary)
{
    binary->path = cursor_string(body);
    binary->build_id = build_id_from(cursor_take(body, cursor_u8(body)));
    return !body->overrun;
}

bool extension_take_symbol(struct cursor *body, struct extension_symbol *symbol)
{
    if (cursor_u8(body) != SYMBOL_ENTRY)
        return false;
    symbol->location = cursor_uleb(body);
    symbol->size = cursor_uleb(body);
    symbol->address = symbol->location + cursor_uleb(body);
    symbol->name = cursor_string(body);
    return !body->overrun;
}

bool extension_take_stack_end(struct cursor *body, struct extension_stack_end *stop)
{
    stop->end = cursor_u8(body);
    if (stop->end == LIST_END)
        return false;
    stop->location = cursor_uleb(body);
    return !body->overrun;
}

void extension_put_identity(struct buffer *out, const struct extension_binary *binary)
{
    if (identity_kind(&binary->build_id) == IDENTITY_BUILD_ID) {
        build_id_record_encode(
            &(struct build_id_record){.id = binary->build_id, .path = binary->path}, out);
        return;
    }
    size_t start = extension_begin(out, EXTENSION_IDENTITY);
    extension_put_binary(out, binary);
    record_end(out, start);
}

bool extension_take_identity(struct record_header header, struct cursor body,
                             struct extension_binary *binary)
{
    struct build_id_record entry;

    if (header.type == RECORD_HEADER_BUILD_ID && build_id_record_decode(header, &body, &entry)) {
        *binary = (struct extension_binary){entry.path, entry.id};
        return true;
    }
    return header.type == RECORD_HEADER_EVENT_TYPE && extension_open(&body) == EXTENSION_IDENTITY &&
           extension_take_binary(&body, binary);
}
