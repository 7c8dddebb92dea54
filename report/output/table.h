/* Rows and columns as aligned text that fits the terminal, or as CSV. Add the columns, then the
 * cells, row by row. Cells may hold any bytes. Zeroed storage is an empty table. */
#pragma once

#include "common/containers/arena.h"
#include "common/containers/vec.h"
#include "report/output/output.h"

enum column_kind {
    COLUMN_NUMBER,
    COLUMN_NAME,
    COLUMN_FUNCTION, /* Names that text shows in their short forms. */
};

struct table_column {
    const char *title;
    enum column_kind kind;
    size_t width;
};

struct table_cell {
    const char *text;
    enum style style;
};

struct table {
    VEC(struct table_column) columns;
    VEC(struct table_cell) cells;
    struct arena titles, text;
    bool has_csv_titles;
};

void table_add_column(struct table *table, const char *title, enum column_kind kind);
void table_add(struct table *table, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);

void table_write_text(struct table *table, struct output *out);
/* A name that a spreadsheet would take for a formula gets a `'` in front. It drops the rows, and
 * may be called again for later ones. */
void table_write_csv(struct table *table, struct output *out);
void table_deinit(struct table *table);
