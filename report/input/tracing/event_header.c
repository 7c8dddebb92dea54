#include "report/input/tracing/event_header.h"

#include "report/input/tracing/event_header_value.h"
#include "report/input/tracing/layout.h"
#include "report/input/tracing/notation.h"

enum { FLAG_LITTLE_ENDIAN = 2, FLAG_EXTENSION = 4 };
enum { BLOCK_METADATA = 1, BLOCK_ACTIVITY = 2, BLOCK_CHAINED = 0x8000 };
enum {
    ENCODING_MASK = 0x1f,
    ENCODING_FIXED_ARRAY = 0x20,
    ENCODING_COUNTED_ARRAY = 0x40,
    ENCODING_HAS_FORMAT = 0x80,
    FORMAT_HAS_TAG = 0x80,
};

enum {
    NESTING_MAX = 16,
    /* A struct's definition is read again for each item of an array, so a small event could ask
     * for quadratic work. It may read this many bytes of definitions for each byte that it has. */
    REREADING_MAX = 256,
};

struct header_event {
    uint8_t version, opcode, level;
    uint16_t id, tag;
    struct span activity; /* One id, or one and its parent's. */
    struct cursor definitions, payload;

    const struct field_writer *out;
    struct buffer name, text;
    size_t budget;
};

struct definition {
    const char *name; /* With its attributes. */
    uint8_t encoding;
    uint8_t format; /* For a struct, the number of its fields. */
    bool is_array;
    uint16_t length; /* 0 if the payload gives it. */
};

bool event_header_is_used_by(const struct tracepoint *tracepoint)
{
    return tracepoint->field_count > tracepoint->common_count &&
           strcmp(tracepoint->fields[tracepoint->common_count].name, "eventheader_flags") == 0;
}

static bool read_header(struct header_event *event)
{
    struct cursor *bytes = &event->payload;
    uint8_t flags = cursor_u8(bytes);

    bytes->swap = ((flags & FLAG_LITTLE_ENDIAN) != 0) == machine_is_big_endian();
    event->version = cursor_u8(bytes);
    event->id = cursor_u16(bytes);
    event->tag = cursor_u16(bytes);
    event->opcode = cursor_u8(bytes);
    event->level = cursor_u8(bytes);
    for (bool more = flags & FLAG_EXTENSION; more;) {
        uint16_t size = cursor_u16(bytes), kind = cursor_u16(bytes);
        struct span block = cursor_take(bytes, size);
        if ((kind & ~BLOCK_CHAINED) == BLOCK_METADATA)
            event->definitions = cursor_over(block, bytes->swap);
        else if ((kind & ~BLOCK_CHAINED) == BLOCK_ACTIVITY)
            event->activity = block;
        more = kind & BLOCK_CHAINED;
    }
    return !bytes->overrun;
}

static void write_text(const struct field_writer *out, const char *name, const char *text,
                       size_t size)
{
    field_put(out, FIELD_TEXT, name, (struct span){(const uint8_t *)text, size});
}

static void write_unless_zero(const struct field_writer *out, const char *name, unsigned value)
{
    if (value)
        field_unsigned(out, name, value);
}

/* The tracepoint is SYSTEM:PROVIDER_L<level>K<keyword>, in lower-case hex, and then options, each
 * of which opens with a capital: G names the provider's group. */
static void write_provider(struct header_event *event, const char *tracepoint_name)
{
    const struct field_writer *out = event->out;
    const char *provider = strchr(tracepoint_name, ':') + 1, *suffix = strrchr(provider, '_');
    const char *keyword = suffix && suffix[1] == 'L' ? strchr(suffix, 'K') : NULL;

    write_text(out, "provider", provider, keyword ? (size_t)(suffix - provider) : strlen(provider));
    if (!keyword)
        return;

    const char *group = strchr(keyword, 'G');
    if (group)
        write_text(out, "group", group + 1,
                   strspn(group + 1, "0123456789abcdefghijklmnopqrstuvwxyz"));
    size_t digits = strspn(keyword + 1, "0123456789abcdef");
    buffer_format(&event->text, "0x%.*s", (int)digits, keyword + 1);
    field_text(out, "keyword", buffer_text(&event->text));
}

static void write_header(struct header_event *event, const char *tracepoint_name,
                         const char *event_name)
{
    static const char *const activity_names[] = {"activity", "related_activity"};
    const struct field_writer *out = event->out;

    field_begin_struct(out, "eventheader");
    write_provider(event, tracepoint_name);
    if (*event_name)
        write_text(out, "event", event_name, strcspn(event_name, ";"));
    write_unless_zero(out, "level", event->level);
    write_unless_zero(out, "opcode", event->opcode);
    write_unless_zero(out, "id", event->id);
    write_unless_zero(out, "version", event->version);
    write_unless_zero(out, "tag", event->tag);
    for (size_t i = 0; i < MIN(COUNT_OF(activity_names), event->activity.size / UUID_SIZE); i++) {
        event->text.size = 0;
        notation_uuid(&event->text, event->activity.data + i * UUID_SIZE);
        field_text(out, activity_names[i], buffer_text(&event->text));
    }
    field_end(out);
}

static bool read_definition(struct header_event *event, struct definition *field)
{
    struct cursor *bytes = &event->definitions;
    size_t left_before = cursor_left(bytes);

    field->name = cursor_string(bytes);
    uint8_t encoding = cursor_u8(bytes);
    uint8_t format = encoding & ENCODING_HAS_FORMAT ? cursor_u8(bytes) : 0;
    if (format & FORMAT_HAS_TAG)
        cursor_u16(bytes);
    field->encoding = encoding & ENCODING_MASK;
    field->format = (uint8_t)(format & ~FORMAT_HAS_TAG);
    field->is_array = encoding & (ENCODING_FIXED_ARRAY | ENCODING_COUNTED_ARRAY);
    field->length = encoding & ENCODING_FIXED_ARRAY ? cursor_u16(bytes) : 0;

    size_t cost = left_before - cursor_left(bytes);
    if (bytes->overrun || cost > event->budget)
        return false;
    event->budget -= cost;
    if ((encoding & ENCODING_FIXED_ARRAY) && (!field->length || encoding & ENCODING_COUNTED_ARRAY))
        return false;
    return field->encoding != ENCODING_STRUCT || field->format > 0;
}

/* Steps over the members of a struct of which the payload has none. */
static bool skip_definitions(struct header_event *event, size_t count)
{
    struct definition field;

    for (; count > 0 && cursor_left(&event->definitions); count--) {
        if (!read_definition(event, &field))
            return false;
        if (field.encoding == ENCODING_STRUCT)
            count += field.format;
    }
    return true;
}

static bool decode_field(struct header_event *event, unsigned depth);

static bool decode_item(struct header_event *event, const struct definition *field,
                        const char *name, unsigned depth)
{
    if (field->encoding != ENCODING_STRUCT)
        return event_header_value_write(event->out, name, field->encoding, field->format,
                                        &event->payload, &event->text);

    /* It may claim more members than are left, but must have one. */
    bool valid = depth < NESTING_MAX && cursor_left(&event->definitions);
    field_begin_struct(event->out, name);
    for (unsigned i = 0; valid && i < field->format && cursor_left(&event->definitions); i++)
        valid = decode_field(event, depth + 1);
    field_end(event->out);
    return valid;
}

static bool decode_field(struct header_event *event, unsigned depth)
{
    struct definition field;
    if (!read_definition(event, &field))
        return false;

    event->name.size = 0;
    buffer_put(&event->name, field.name, strcspn(field.name, ";"));
    const char *name = buffer_text(&event->name);
    if (!field.is_array)
        return decode_item(event, &field, name, depth);

    uint16_t length = field.length ? field.length : cursor_u16(&event->payload);
    struct cursor members = event->definitions;
    bool valid = !event->payload.overrun;
    field_begin_array(event->out, name);
    for (unsigned i = 0; valid && i < length; i++) {
        event->definitions = members;
        valid = decode_item(event, &field, NULL, depth);
    }
    field_end(event->out);
    if (length == 0 && field.encoding == ENCODING_STRUCT)
        return valid && skip_definitions(event, field.format);
    return valid;
}

void event_header_decode(const struct field_writer *out, const struct tracepoint *tracepoint,
                         struct span raw)
{
    uint32_t offset = tracepoint->fields[tracepoint->common_count].offset;
    struct span bytes = span_from(raw, offset);
    struct header_event event = {
        .definitions = cursor_over((struct span){0}, false),
        .payload = cursor_over(bytes, false),
        .out = out,
        .budget = bytes.size * REREADING_MAX,
    };
    struct cursor rest = event.payload;

    bool valid = read_header(&event);
    if (valid) {
        write_header(&event, tracepoint->name, cursor_string(&event.definitions));
        valid = !event.definitions.overrun; /* Without metadata, only a manifest could tell. */
        rest = event.payload;
    }
    while (valid && cursor_left(&event.definitions)) {
        rest = event.payload;
        valid = decode_field(&event, 0);
    }
    if (!valid)
        field_hex_bytes(out, "undecoded", cursor_take(&rest, cursor_left(&rest)), " ");
    buffer_deinit(&event.text);
    buffer_deinit(&event.name);
}
