#include "report/input/tracing/layout.h"

#include "common/memory.h"
#include "common/text.h"
#include "report/input/tracing/c_types.h"

/* Steps over blanks and then `prefix`, if it is there. */
static bool take_prefix(char **text, const char *prefix)
{
    char *at = *text + strspn(*text, " \t");
    if (!starts_with(at, prefix))
        return false;
    at += strlen(prefix);
    *text = at + strspn(at, " \t");
    return true;
}

/* From "offset:8;\tsize:4;". False if it is absent or too large. */
static bool find_number(const char *text, const char *key, uint32_t *number)
{
    const char *at = strstr(text, key);
    if (!at)
        return false;
    unsigned long long value = strtoull(at + strlen(key), NULL, 10);
    *number = (uint32_t)value;
    return value <= UINT32_MAX;
}

/* Takes the brackets out of "char name[16]" or "char[] name". `length` is 0 unless they hold a
 * plain number. */
static bool take_brackets(char *declaration, uint32_t *length)
{
    char *open = strchr(declaration, '['), *close = strrchr(declaration, ']'), *end;
    if (!open || !close || close < open)
        return false;
    unsigned long long value = strtoull(open + 1, &end, 0);
    *length = end == close && value <= UINT32_MAX ? (uint32_t)value : 0;
    memset(open, ' ', (size_t)(close - open) + 1);
    return true;
}

/* Moves the last word of a declaration to `storage`, which leaves its type. */
static const char *take_name(char *declaration, struct arena *storage)
{
    char *end = declaration + strlen(declaration);
    while (end > declaration && end[-1] == ' ')
        end--;
    char *start = end;
    while (start > declaration && start[-1] != ' ' && start[-1] != '*')
        start--;
    const char *name = arena_copy(storage, start, (size_t)(end - start));
    *start = 0;
    return name;
}

static void choose_shape(struct field_layout *field, struct c_type type, uint32_t length)
{
    uint32_t item_size = field->size;
    if (field->is_array)
        item_size = field->place == PLACE_FIXED && length ? field->size / length : type.size;

    if (item_size != 1 && item_size != 2 && item_size != 4 && item_size != 8) {
        field->shape = SHAPE_BYTES;
        return;
    }
    field->item_size = (uint8_t)item_size;
    if (field->is_array && type.is_character && item_size == 1)
        field->shape = SHAPE_STRING;
    else
        field->shape = type.is_pointer ? SHAPE_POINTER : SHAPE_INTEGER;
}

/* "char name[16];\toffset:8;\tsize:16;\tsigned:0;" */
static bool parse_field(char *line, const struct traced_kernel *kernel, struct arena *storage,
                        struct field_layout *field)
{
    char *numbers = strchr(line, ';');
    *field = (struct field_layout){0};
    if (!numbers || !find_number(numbers, "offset:", &field->offset) ||
        !find_number(numbers, "size:", &field->size))
        return false;
    *numbers++ = 0;

    if (take_prefix(&line, "__data_loc "))
        field->place = PLACE_DATA_LOC;
    else if (take_prefix(&line, "__rel_loc "))
        field->place = PLACE_REL_LOC;
    else if (field->size == 0)
        field->place = PLACE_REST;

    uint32_t length = 0, is_signed;
    field->is_array = take_brackets(line, &length) || field->place != PLACE_FIXED;
    field->name = take_name(line, storage);
    struct c_type type = c_type_parse(text_of(line), kernel->long_size);
    /* Old kernels do not say, and for a dynamic array it is not about the items. */
    bool stated = field->place == PLACE_FIXED && find_number(numbers, "signed:", &is_signed);
    field->is_signed = !type.is_pointer && (stated ? is_signed != 0 : type.is_signed);
    choose_shape(field, type, length);
    return true;
}

static const char *join_name(const char *system, const char *event, struct arena *storage)
{
    char *joined = xformat("%.255s:%s", system, event);
    const char *name = arena_copy(storage, joined, strlen(joined));
    free(joined);
    return name;
}

struct tracepoint *layout_parse(char *text, const char *system, const struct traced_kernel *kernel,
                                struct arena *storage, const char **print_format)
{
    struct field_layout fields[TRACEPOINT_FIELDS_MAX];
    struct tracepoint parsed = {.kernel = kernel};
    bool has_id = false, valid = true;

    for (char *line = text, *next; line && valid; line = next) {
        /* It comes last, and its strings may hold line ends. */
        if (take_prefix(&line, "print fmt:")) {
            *print_format = line;
            break;
        }
        next = strchr(line, '\n');
        if (next)
            *next++ = 0;

        if (take_prefix(&line, "name:")) {
            valid = !parsed.name;
            parsed.name = join_name(system, line, storage);
        } else if (take_prefix(&line, "ID:")) {
            parsed.id = strtoull(line, NULL, 10);
            has_id = true;
        } else if (take_prefix(&line, "field:") || take_prefix(&line, "field special:")) {
            valid = parsed.field_count < COUNT_OF(fields) &&
                    parse_field(line, kernel, storage, &fields[parsed.field_count++]);
        }
    }

    if (!valid || !has_id || !parsed.name)
        return NULL;
    while (parsed.common_count < parsed.field_count &&
           starts_with(fields[parsed.common_count].name, "common_"))
        parsed.common_count++;
    parsed.fields = arena_copy(storage, fields, parsed.field_count * sizeof *fields);
    return arena_copy(storage, &parsed, sizeof parsed);
}

struct span field_bytes(const struct tracepoint *tracepoint, const struct field_layout *field,
                        struct span raw)
{
    if (field->place == PLACE_FIXED)
        return span_part(raw, field->offset, field->size);
    if (field->place == PLACE_REST)
        return span_from(raw, field->offset);

    struct cursor slot = cursor_over(span_part(raw, field->offset, 4), tracepoint->kernel->swap);
    uint32_t location = cursor_u32(&slot);
    uint64_t base = field->place == PLACE_REL_LOC ? (uint64_t)field->offset + 4 : 0;
    return slot.overrun ? (struct span){0}
                        : span_part(raw, base + (location & 0xffff), location >> 16);
}
