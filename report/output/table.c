#include "report/output/table.h"

#include <stdarg.h>

#include "report/names/short_names.h"

enum { GAP = 2, NARROWEST_NAME = 8, WIDEST_PADDING = 60 };

void table_add_column(struct table *table, const char *title, enum column_kind kind)
{
    vec_push(&table->columns,
             (struct table_column){arena_copy(&table->titles, title, strlen(title)), kind, 0});
}

void table_add(struct table *table, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size = (size_t)MAX(length, 0) + 1;
    char *text = arena_alloc(&table->text, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    vec_push(&table->cells, (struct table_cell){text, style});
}

static void shorten_functions(struct table *table, size_t column)
{
    size_t step = table->columns.count, row = 0;
    VEC(const char *) names = {0};

    for (size_t i = column; i < table->cells.count; i += step)
        vec_push(&names, table->cells.items[i].text);
    short_names_replace(names.items, names.count, &table->text);
    vec_for_each (const char *, name, &names)
        table->cells.items[column + step * row++].text = *name;
    vec_deinit(&names);
}

static void measure(struct table *table)
{
    vec_for_each (struct table_column, column, &table->columns)
        column->width = output_name_width(column->title);
    for (size_t i = 0; i < table->cells.count; i++) {
        struct table_column *column = &table->columns.items[i % table->columns.count];
        size_t width = output_name_width(table->cells.items[i].text);
        column->width = MAX(column->width, width);
    }
}

/* Narrows the widest names until a row fits. Numbers are never cut. */
static void fit(struct table *table, size_t room)
{
    size_t total = GAP * (table->columns.count - 1);

    vec_for_each (struct table_column, column, &table->columns) {
        column->width = column->kind != COLUMN_NUMBER ? MIN(column->width, room) : column->width;
        total += column->width;
    }
    for (; total > room; total--) {
        struct table_column *widest = NULL;
        vec_for_each (struct table_column, column, &table->columns)
            if (column->kind != COLUMN_NUMBER && (!widest || column->width > widest->width))
                widest = column;
        if (!widest || widest->width <= NARROWEST_NAME)
            return;
        widest->width--;
    }
}

static void write_cell(const struct table *table, size_t index, struct table_cell cell,
                       struct output *out)
{
    const struct table_column *column = &table->columns.items[index];
    bool last = index + 1 == table->columns.count;

    if (column->kind == COLUMN_NUMBER)
        output_spaces(out, column->width - output_name_width(cell.text));
    if (cell.style != STYLE_PLAIN)
        output_style(out, cell.style);
    size_t width = out->columns ? column->width : 0;
    size_t used = column->kind == COLUMN_FUNCTION ? output_function_within(out, cell.text, width)
                                                  : output_name_within(out, cell.text, width);
    if (cell.style != STYLE_PLAIN)
        output_style(out, STYLE_PLAIN);

    /* In a file nothing is cut, but one very long name does not widen every row. */
    size_t padded = out->columns ? column->width : MIN(column->width, WIDEST_PADDING);
    if (last)
        output_char(out, '\n');
    else
        output_spaces(out,
                      GAP + (column->kind != COLUMN_NUMBER && used < padded ? padded - used : 0));
}

void table_write_text(struct table *table, struct output *out)
{
    size_t count = table->columns.count;

    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (table->columns.items[i].kind == COLUMN_FUNCTION)
            shorten_functions(table, i);
    measure(table);
    if (out->columns)
        fit(table, out->columns);

    for (size_t i = 0; i < count; i++)
        write_cell(table, i, (struct table_cell){table->columns.items[i].title, STYLE_BOLD}, out);
    for (size_t i = 0; i < table->cells.count; i++)
        write_cell(table, i % count, table->cells.items[i], out);
}

static void write_field(const char *text, enum column_kind kind, bool last, struct output *out)
{
    bool quoted = text[strcspn(text, "\",;")] != '\0';

    if (quoted)
        output_char(out, '"');
    if (kind != COLUMN_NUMBER && text[0] && strchr("=+-@", text[0]))
        output_char(out, '\'');
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        output_name_bytes(out, (struct span){(const uint8_t *)text, (size_t)(quote - text)});
        output_text(out, "\"\"");
    }
    output_name(out, text);
    if (quoted)
        output_char(out, '"');
    output_char(out, last ? '\n' : ',');
}

void table_write_csv(struct table *table, struct output *out)
{
    size_t count = table->columns.count;

    for (size_t i = 0; i < count && !table->has_csv_titles; i++)
        write_field(table->columns.items[i].title, COLUMN_NAME, i + 1 == count, out);
    for (size_t i = 0; count && i < table->cells.count; i++)
        write_field(table->cells.items[i].text, table->columns.items[i % count].kind,
                    (i + 1) % count == 0, out);
    table->has_csv_titles = true;
    table->cells.count = 0;
    arena_deinit(&table->text);
}

void table_deinit(struct table *table)
{
    vec_deinit(&table->columns);
    vec_deinit(&table->cells);
    arena_deinit(&table->titles);
    arena_deinit(&table->text);
}
