#include "report/replay/field_picker.h"

#include "common/text.h"

/* The values are one string of the profile. Each is one of these, its text and a NUL. */
enum { MARK_ABSENT = '-', MARK_NUMBER = 'n', MARK_TEXT = 't' };

struct visit {
    struct field_picker *picker;
    const char *event;
    unsigned depth;
    uint64_t open; /* A bit for each name that the field now being visited has. */
};

static bool names_field(const char *name, const char *event, const char *field)
{
    struct span rest = text_of(name);
    const char *colon = strchr(event, ':');

    if (text_equals(rest, field))
        return true;
    return (text_take_prefix(&rest, event) || (colon && text_take_prefix(&rest, colon + 1))) &&
           text_take_prefix(&rest, ".") && text_equals(rest, field);
}

static void open_field(struct visit *visit, const struct field *field)
{
    struct field_picker *picker = visit->picker;
    bool is_number = field->kind == FIELD_NUMBER || field->kind == FIELD_BOOLEAN;

    blob_set_intern_text(&picker->met, field->name);
    visit->open = 0;
    for (size_t i = 0; i < picker->wanted->count; i++) {
        if (picker->values[i].size ||
            !names_field(picker->wanted->names[i], visit->event, field->name))
            continue;
        buffer_put_u8(&picker->values[i], is_number ? MARK_NUMBER : MARK_TEXT);
        picker->found[i] = true;
        visit->open |= BIT(i);
    }
}

/* An array or a struct becomes its values, with spaces between. */
static void visit_field(void *context, const struct field *field)
{
    struct visit *visit = context;

    if (visit->depth == 0 && field->name)
        open_field(visit, field);
    if (field->kind == FIELD_ARRAY || field->kind == FIELD_STRUCT || field->kind == FIELD_END) {
        visit->depth = field->kind == FIELD_END ? visit->depth - 1 : visit->depth + 1;
        return;
    }
    for (uint64_t rest = visit->open; rest; rest &= rest - 1) {
        struct buffer *value = &visit->picker->values[lowest_bit(rest)];
        if (value->size > 1)
            buffer_put_u8(value, ' ');
        buffer_put(value, field->value.data, text_find(field->value, '\0'));
    }
}

uint32_t field_picker_pick(struct field_picker *picker, const struct tracepoint *tracepoint,
                           struct span raw)
{
    if (!tracepoint)
        return 0;
    tracepoint_decode(tracepoint, raw, visit_field,
                      &(struct visit){.picker = picker, .event = tracepoint_name(tracepoint)});

    picker->joined.size = 0;
    for (struct buffer *value = picker->values; value < picker->values + picker->wanted->count;
         value++) {
        if (value->size == 0)
            buffer_put_u8(value, MARK_ABSENT);
        buffer_put_string(&picker->joined, buffer_text(value));
        value->size = 0;
    }
    return 1 + blob_set_intern(&picker->profile->strings, picker->joined.data, picker->joined.size);
}

void field_picker_meet(struct field_picker *picker, const struct recording_info *recording)
{
    vec_for_each (const struct recorded_event, event, &recording->events)
        field_picker_pick(picker, event->tracepoint, (struct span){0});
}

void field_picker_deinit(struct field_picker *picker)
{
    blob_set_deinit(&picker->met);
    for (size_t i = 0; i < PICKED_FIELDS_MAX; i++)
        buffer_deinit(&picker->values[i]);
    buffer_deinit(&picker->joined);
}

struct picked_field picked_field_at(const struct profile *profile, uint32_t fields, size_t index)
{
    if (!fields)
        return (struct picked_field){0};
    const char *value = blob_set_text(&profile->strings, fields - 1);
    for (; index; index--)
        value += strlen(value) + 1;
    return (struct picked_field){*value == MARK_ABSENT ? NULL : value + 1, *value == MARK_NUMBER};
}
