/* Ark traces behind the reader interface. They are small, and are parsed in memory. */
#include "common/memory.h"
#include "report/input/ark/ark.h"
#include "report/input/reader.h"

struct ark_state {
    struct buffer bytes;
    struct ark_trace *trace;
};

static bool ark_recognize(struct span head)
{
    return ark_trace_recognize(span_part(head, 0, MIN(head.size, ARK_HEAD_SIZE)));
}

static bool ark_open(struct recording *recording)
{
    struct ark_state *ark = recording->state = xcalloc(1, sizeof *ark);

    source_stream(recording->source);
    source_append(recording->source, UINT64_MAX, &ark->bytes);
    if (source_problem(recording->source))
        return recording_fail_to_read(recording);
    ark->trace = ark_trace_open(buffer_span(&ark->bytes), &recording->settings, &recording->info);
    return ark->trace;
}

static void ark_close(struct recording *recording)
{
    struct ark_state *ark = recording->state;

    if (ark->trace)
        ark_trace_close(ark->trace);
    buffer_deinit(&ark->bytes);
    free(ark);
}

static const struct entry *ark_next(struct recording *recording)
{
    struct ark_state *ark = recording->state;
    return ark_trace_next(ark->trace);
}

static bool ark_dump_next(struct recording *recording, const struct field_writer *out)
{
    const struct entry *entry = ark_next(recording);

    while (entry && entry->kind != ENTRY_SAMPLE && entry->kind != ENTRY_MAP)
        entry = ark_next(recording);
    if (!entry)
        return false;
    if (entry->kind == ENTRY_MAP) {
        field_text(out, "type", "MODULE");
        field_hex(out, "start", entry->map.start);
        field_text(out, "path", entry->map.path);
        return true;
    }
    field_text(out, "type", "SAMPLE");
    field_text(out, "event", recording->info.events.items[entry->event].name);
    field_signed(out, "tid", entry->sample.tid);
    field_begin_array(out, "chain");
    for (size_t i = 0; i < entry->sample.chain.count; i++)
        field_hex(out, NULL, words_at(entry->sample.chain, i));
    field_end(out);
    return true;
}

const struct reader ark_reader = {
    .recognize = ark_recognize,
    .open = ark_open,
    .close = ark_close,
    .next = ark_next,
    .dump_next = ark_dump_next,
};
