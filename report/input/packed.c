#include "report/input/packed.h"

#include "common/perf/task_records.h"
#include "common/unwind/stack_end.h"

enum { END_BITS = 6, SPAN_BITS = 2 };
enum { PLACE_PRESENT = 1, PLACE_HAS_ADDRESS = 2, PLACE_BOUNDED = 4, PLACE_ORIGIN_SHIFT = 3 };
/* With one more place and a path, a record then stays within its size. */
enum { PENDING_MAX = 40000, PATH_MAX_KEPT = 8192 };

_Static_assert(STACK_END_COUNT <= 1 << END_BITS, "every end fits in a tag");

uint64_t packed_tag_encode(struct packed_tag tag)
{
    return tag.end | (uint64_t)tag.span << END_BITS | tag.blamed;
}

struct packed_tag packed_tag_decode(uint64_t word)
{
    uint8_t end = word & (BIT(END_BITS) - 1);

    return (struct packed_tag){end < STACK_END_COUNT ? end : STACK_UNVERIFIED,
                               word >> END_BITS & (BIT(SPAN_BITS) - 1),
                               word - word % BLAMED_ALIGNMENT};
}

/* A string gets its number, and a record, when it is first used. */
static void put_string(struct place_writer *writer, const char *text, struct buffer *out)
{
    size_t known = writer->strings.blobs.count, size = MIN(strlen(text), PACKED_STRING_MAX);
    uint32_t number = blob_set_intern(&writer->strings, text, size);

    if (number == known) {
        size_t start = extension_begin(out, EXTENSION_STRING);
        buffer_put(out, text, size);
        buffer_put_u8(out, 0);
        record_end(out, start);
    }
    buffer_put_uleb(&writer->pending, number);
}

void place_writer_begin(struct place_writer *writer, struct extension_binary binary, int32_t pid)
{
    writer->binary = binary;
    writer->pid = pid;
}

void place_writer_add(struct place_writer *writer, const struct packed_place *place,
                      struct buffer *out)
{
    struct buffer *pending = &writer->pending;
    bool has_address = place->address != UINT64_MAX;

    buffer_put_u8(pending, (uint8_t)(PLACE_PRESENT | (has_address ? PLACE_HAS_ADDRESS : 0) |
                                     (place->bounded ? PLACE_BOUNDED : 0) |
                                     place->origin << PLACE_ORIGIN_SHIFT));
    buffer_put_uleb(pending, place->location);
    if (has_address)
        buffer_put_uleb(pending, place->address - place->location);
    if (place->bounded) {
        buffer_put_uleb(pending, place->offset);
        buffer_put_uleb(pending, place->size);
    }
    buffer_put_uleb(pending, place->step_count);
    for (size_t i = 0; i < place->step_count; i++) {
        put_string(writer, place->steps[i].function, out);
        put_string(writer, place->steps[i].file, out);
        buffer_put_uleb(pending, place->steps[i].line);
    }
    if (pending->size > PENDING_MAX)
        place_writer_end(writer, out);
}

void place_writer_end(struct place_writer *writer, struct buffer *out)
{
    if (writer->pending.size && strlen(writer->binary.path) <= PATH_MAX_KEPT) {
        size_t start = extension_begin(out, EXTENSION_PLACES);
        extension_put_binary(out, &writer->binary);
        buffer_put_u32(out, (uint32_t)writer->pid);
        buffer_put(out, writer->pending.data, writer->pending.size);
        extension_end_list(out, start);
    }
    writer->pending.size = 0;
}

void place_writer_deinit(struct place_writer *writer)
{
    blob_set_deinit(&writer->strings);
    buffer_deinit(&writer->pending);
}

void place_table_take_string(struct place_table *table, struct cursor *body)
{
    const char *text = cursor_string(body);
    vec_push(&table->strings, arena_copy(&table->storage, text, strlen(text) + 1));
}

static const char *take_string(const struct place_table *table, struct cursor *body)
{
    uint64_t number = cursor_uleb(body);

    body->overrun |= number >= table->strings.count;
    return body->overrun ? "" : table->strings.items[number];
}

static bool take_place(struct place_table *table, struct cursor *body, struct packed_place *place)
{
    struct packed_step steps[PACKED_STEPS_MAX];
    uint8_t flags = cursor_u8(body);

    if (!flags)
        return false;
    *place = (struct packed_place){.location = cursor_uleb(body), .bounded = flags & PLACE_BOUNDED};
    place->origin = (enum name_origin)MIN(flags >> PLACE_ORIGIN_SHIFT & 7, ORIGIN_WHOLE_FILE);
    place->address = flags & PLACE_HAS_ADDRESS ? place->location + cursor_uleb(body) : UINT64_MAX;
    if (place->bounded) {
        place->offset = cursor_uleb(body);
        place->size = cursor_uleb(body);
    }
    uint64_t count = cursor_uleb(body);
    body->overrun |= count == 0 || count > PACKED_STEPS_MAX;
    for (size_t i = 0; i < count && !body->overrun; i++) {
        steps[i].function = take_string(table, body);
        steps[i].file = take_string(table, body);
        steps[i].line = (uint32_t)cursor_uleb(body);
    }
    if (body->overrun)
        return false;
    place->step_count = (size_t)count;
    place->steps = arena_copy(&table->storage, steps, place->step_count * sizeof *steps);
    return true;
}

static uint64_t owner_key(uint32_t binary, int32_t pid)
{
    return (uint64_t)binary << 32 | (uint32_t)pid;
}

void place_table_take_places(struct place_table *table, uint32_t binary, struct cursor *body)
{
    uint64_t owner = owner_key(binary, (int32_t)cursor_u32(body));

    for (struct packed_place place; take_place(table, body, &place);)
        key_map_add(&table->places, owner, place.location, place);
}

const struct packed_place *place_table_find(const struct place_table *table, uint32_t binary,
                                            int32_t pid, uint64_t location)
{
    return key_map_find(&table->places, owner_key(binary, pid), location);
}

void place_table_deinit(struct place_table *table)
{
    vec_deinit(&table->strings);
    key_map_deinit(&table->places);
    arena_deinit(&table->storage);
}
