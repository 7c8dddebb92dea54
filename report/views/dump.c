/* Every record of a recording, in file order, one to a line. */
#include "report/output/fields.h"
#include "report/views/view.h"

/* A line is begun by its first field, since only the reader knows whether another record comes. */
struct line {
    enum view_format format;
    bool begun;
    struct text_fields text;
    struct json_fields json;
};

static void write_field(void *context, const struct field *field)
{
    struct line *line = context;

    if (line->format == FORMAT_TEXT) {
        line->text.unspaced |= !line->begun;
        text_fields_write(&line->text, field);
    } else {
        if (!line->begun)
            json_begin_object(line->json.json, NULL);
        json_fields_write(&line->json, field);
    }
    line->begun = true;
}

static bool dump_file(const char *path, const struct options *options, struct line *line)
{
    struct recording *recording = recording_open(path, &options->input);
    if (!recording)
        return false;

    while (!line->text.out->error && recording_dump_next(recording, write_field, line)) {
        if (line->format == FORMAT_TEXT)
            output_char(line->text.out, '\n');
        else
            json_end_object(line->json.json);
        line->begun = false;
    }
    bool whole = !recording_failed(recording);
    recording_close(recording);
    return whole;
}

enum exit_status dump_run(const struct options *options)
{
    struct output out;
    struct json json = {.out = &out};
    struct buffer open = {0};
    struct line line = {
        .format = view_format(options, FORMAT_TEXT | FORMAT_JSON),
        .text = {.out = &out},
        .json = {&json, &open},
    };

    if (!line.format)
        return STATUS_USAGE;
    if (!output_begin(&out, options->output))
        return STATUS_FAILED;
    bool whole = true;
    for (size_t i = 0; whole && i < options->files.count; i++)
        whole = dump_file(options->files.items[i], options, &line);
    buffer_deinit(&open);
    /* The records that lead up to the damage are what one dumps a damaged file for. */
    return output_end(&out, true) && whole ? STATUS_OK : STATUS_FAILED;
}
