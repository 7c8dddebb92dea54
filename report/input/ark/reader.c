/* Ark traces behind the reader interface. They are small, and are parsed in memory. */
#include "report/input/reader.h"
#include "common/memory.h"
#include "report/input/ark/ark.h"
#include "report/input/ark/rows.h"

enum { TRACE_SIZE_MAX = 1 << 30 };

struct ark_state {
    struct buffer bytes;
    struct ark_trace *trace;

    const struct ark_layout *layout; /* NULL until the first row is dumped. */
    struct cursor rows;
};

static bool ark_open(struct recording *recording)
{
    struct ark_state *ark = recording->state = xcalloc(1, sizeof *ark);

    source_stream(recording->source);
    if (source_append(recording->source, TRACE_SIZE_MAX + 1, &ark->bytes))
        return fail("%s is an Ark trace of more than %d MiB, which is the limit; split the run",
                    recording->info.path, TRACE_SIZE_MAX >> 20);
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

static void dump_sample(const struct ark_layout *layout, const struct ark_row *row,
                        const struct field_writer *out)
{
    field_text(out, "type", "SAMPLE");
    field_unsigned(out, "thread", row->thread);
    field_unsigned(out, "status", row->status);
    field_begin_array(out, "frames");
    for (size_t i = 0; i < row->depth; i++) {
        struct ark_frame frame = ark_row_frame(layout, row, i);
        field_begin_struct(out, NULL);
        field_hex(out, "module", frame.key);
        field_unsigned(out, "method", frame.method);
        field_end(out);
    }
    field_end(out);
}

/* Opening the trace has reported any damage. */
static bool ark_dump_next(struct recording *recording, const struct field_writer *out)
{
    struct ark_state *ark = recording->state;
    const char *named = recording->settings.ark_layout;
    struct ark_row row;

    if (!ark->layout) {
        ark->layout = named ? ark_layout_named(named) : ark_layout_by_fit(buffer_span(&ark->bytes));
        ark->rows = little_endian_cursor(buffer_span(&ark->bytes));
    }
    size_t offset = ark->bytes.size - cursor_left(&ark->rows);
    enum ark_row_kind kind = ark_row_read(ark->layout, &ark->rows, &row);
    if (kind != ARK_ROW_MODULE && kind != ARK_ROW_SAMPLE)
        return false;

    field_unsigned(out, "offset", offset);
    if (kind == ARK_ROW_SAMPLE) {
        dump_sample(ark->layout, &row, out);
    } else {
        field_text(out, "type", "MODULE");
        field_hex(out, "module", row.key);
        field_unsigned(out, "checksum", row.checksum);
        field_padded_text(out, "path", row.path);
    }
    return true;
}

const struct reader ark_reader = {
    .recognize = ark_recognize,
    .open = ark_open,
    .close = ark_close,
    .next = ark_next,
    .dump_next = ark_dump_next,
};
