#include "report/views/top/sort_keys.h"

#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"

static const struct thread *thread_of(const struct sort_subject *subject)
{
    return &subject->profile->threads.items[subject->bucket->thread];
}

static struct sort_value comm_of(const struct sort_subject *subject)
{
    return (struct sort_value){.text = thread_of(subject)->comm};
}

static struct sort_value pid_of(const struct sort_subject *subject)
{
    return (struct sort_value){.number = thread_of(subject)->pid};
}

static struct sort_value tid_of(const struct sort_subject *subject)
{
    return (struct sort_value){.number = thread_of(subject)->tid};
}

static struct sort_value cpu_of(const struct sort_subject *subject)
{
    return (struct sort_value){.number = subject->bucket->cpu};
}

static struct sort_value dso_of(const struct sort_subject *subject)
{
    return (struct sort_value){.text = profile_frame_binary(subject->profile, subject->frame)->path,
                               .is_path = true};
}

static struct sort_value symbol_of(const struct sort_subject *subject)
{
    return (struct sort_value){.text =
                                   profile_frame_function(subject->profile, subject->frame)->name};
}

/* Code without lines stays apart by function, rather than in one row that says nothing. */
static struct sort_value srcline_of(const struct sort_subject *subject)
{
    const struct frame *frame = &subject->profile->frames.items[subject->frame];
    if (!frame->file)
        return symbol_of(subject);

    char *text = xformat("%s:%" PRIu32, frame->file, frame->line);
    struct sort_value value = {.text = profile_string(subject->profile, text), .is_path = true};
    free(text);
    return value;
}

static struct sort_value field_of(const struct sort_subject *subject)
{
    struct profile *profile = subject->profile;
    uint32_t fields = profile->endings.items[subject->bucket->ending].fields;
    struct picked_field field = picked_field_at(profile, fields, subject->key->field);

    return (struct sort_value){.text = profile_string(profile, field.text ? field.text : "null"),
                               .is_literal = !field.text || field.is_number};
}

static const struct sort_key keys[] = {
    {"comm", "Command", .value = comm_of},
    {"pid", "Pid", .is_number = true, .value = pid_of},
    {"tid", "Tid", .is_number = true, .value = tid_of},
    {"cpu", "CPU", NEED_CPUS, .is_number = true, .value = cpu_of},
    {"dso", "Binary", .value = dso_of},
    {"symbol", "Function", .shows_names = true, .value = symbol_of},
    {"srcline", "Source line", NEED_LINES, .shows_names = true, .value = srcline_of},
    {"dso_from", "From binary", NEED_BRANCHES, .at_source = true, .value = dso_of},
    {"symbol_from", "From function", NEED_BRANCHES, .at_source = true, .shows_names = true,
     .value = symbol_of},
    {"dso_to", "To binary", NEED_BRANCHES, .value = dso_of},
    {"symbol_to", "To function", NEED_BRANCHES, .shows_names = true, .value = symbol_of},
};

_Static_assert(COUNT_OF(keys) + PICKED_FIELDS_MAX <= SORT_KEYS_MAX,
               "an order can hold each key once");

static const struct sort_key *add_field(struct sort_order *order, const char *name, size_t length)
{
    size_t field = order->fields.count;

    if (length == 0 || length >= FIELD_NAME_SIZE || field == PICKED_FIELDS_MAX) {
        (void)fail("--sort has no key '%.*s'; beside those in --help, it takes up to %d fields of "
                   "tracepoints",
                   (int)length, name, PICKED_FIELDS_MAX);
        return NULL;
    }
    const char *text = memcpy(order->field_texts[field], name, length);
    order->fields.names[order->fields.count++] = text;
    order->field_keys[field] =
        (struct sort_key){text, text, NEED_EACH_AT_ONCE, .value = field_of, .field = field};
    return &order->field_keys[field];
}

static const struct sort_key *find_key(struct sort_order *order, const char *name, size_t length)
{
    struct span word = {(const uint8_t *)name, length};

    /* Linux perf's users type this one short. */
    if (text_equals(word, "sym"))
        return find_key(order, "symbol", strlen("symbol"));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equals(word, keys[i].name))
            return &keys[i];
    for (size_t i = 0; i < order->fields.count; i++)
        if (text_equals(word, order->fields.names[i]))
            return &order->field_keys[i];
    return add_field(order, name, length);
}

bool sort_order_check_fields(struct analysis *analysis)
{
    struct field_picker *picker = &analysis->picker;
    struct buffer names = {0};
    size_t unknown = 0;

    vec_for_each (struct recording *, recording, &analysis->recordings)
        field_picker_meet(picker, recording_info(*recording));
    while (unknown < picker->wanted->count && picker->found[unknown])
        unknown++;
    if (unknown == picker->wanted->count)
        return true;

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_put_listed(&names, keys[i].name);
    for (uint32_t i = 0; i < picker->met.blobs.count; i++)
        buffer_put_listed(&names, blob_set_text(&picker->met, i));
    (void)fail("--sort has no key '%s'; it has %s", picker->wanted->names[unknown],
               buffer_text(&names));
    buffer_deinit(&names);
    return false;
}

bool sort_order_parse(struct sort_order *order, const char *text)
{
    *order = (struct sort_order){0};
    do {
        size_t length = strcspn(text, ",");
        const struct sort_key *key = find_key(order, text, length);
        if (!key)
            return false;

        bool repeated = false;
        for (size_t i = 0; i < order->count; i++)
            repeated |= order->keys[i] == key;
        if (!repeated)
            order->keys[order->count++] = key;
        order->needs |= key->needs;
        order->shows_names |= key->shows_names;
        text += length;
    } while (*text++);
    return true;
}
