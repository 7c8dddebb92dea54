#include "report/views/top/sort_keys.h"

#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/analysis.h"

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

_Static_assert(COUNT_OF(keys) <= SORT_KEYS_MAX, "an order can hold each key once");

static const struct sort_key *find_key(const char *name, size_t length)
{
    /* Linux perf's users type this one short. */
    if (length == 3 && strncmp(name, "sym", length) == 0)
        return find_key("symbol", strlen("symbol"));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strlen(keys[i].name) == length && strncmp(keys[i].name, name, length) == 0)
            return &keys[i];

    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        buffer_put_listed(&names, keys[i].name);
    (void)fail("--sort has no key '%.*s'; it has %s", (int)length, name, buffer_text(&names));
    buffer_deinit(&names);
    return NULL;
}

bool sort_order_parse(struct sort_order *order, const char *text)
{
    *order = (struct sort_order){0};
    do {
        size_t length = strcspn(text, ",");
        const struct sort_key *key = find_key(text, length);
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
