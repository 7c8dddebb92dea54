#include "report/views/info/outline.h"

enum { LABEL_WIDTH = 24, INDENT = 2 };

static void write_label(struct output *out, const char *name, unsigned depth, bool has_value)
{
    size_t indent = (size_t)depth * INDENT;

    output_spaces(out, indent);
    output_text(out, name);
    output_char(out, has_value ? ' ' : '\n');
    if (has_value)
        output_spaces(out, LABEL_WIDTH - MIN(indent + strlen(name), LABEL_WIDTH));
}

static void begin_line(struct outline *outline, unsigned depth)
{
    outline->line_depth = depth;
    outline->line.unspaced = true;
}

static void end_container(struct outline *outline, const struct field *end)
{
    if (outline->depth == outline->line_depth) {
        output_char(outline->line.out, '\n');
        outline->line_depth = 0;
    } else if (outline->line_depth) {
        text_fields_write(&outline->line, end);
    }
    outline->heading.size = 0;
    outline->depth--;
}

void outline_write(void *context, const struct field *field)
{
    struct outline *outline = context;
    struct output *out = outline->line.out;
    bool opens = field->kind == FIELD_ARRAY || field->kind == FIELD_STRUCT;

    if (field->kind == FIELD_END) {
        end_container(outline, field);
        return;
    }
    if (outline->heading.size) {
        bool is_value_list = !field->name && !opens;
        write_label(out, buffer_text(&outline->heading), outline->depth - 1, is_value_list);
        outline->heading.size = 0;
        if (is_value_list)
            begin_line(outline, outline->depth);
    }

    if (outline->line_depth) {
        text_fields_write(&outline->line, field);
    } else if (!field->name) {
        output_spaces(out, (size_t)outline->depth * INDENT);
        begin_line(outline, outline->depth + 1);
    } else if (opens) {
        buffer_format(&outline->heading, "%s", field->name);
    } else {
        write_label(out, field->name, outline->depth, true);
        output_name_bytes(out, field->value);
        output_char(out, '\n');
    }
    outline->depth += opens;
}

void outline_deinit(struct outline *outline)
{
    buffer_deinit(&outline->heading);
}
