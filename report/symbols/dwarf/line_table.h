/* A unit's line table: its source files, and the program that says which line each address is. */
#pragma once

#include "common/buffer.h"
#include "report/symbols/dwarf/unit.h"

struct listed_file {
    const char *name; /* May be NULL. */
    uint64_t folder;
};

typedef VEC(struct listed_file) file_list;

struct line_table {
    struct dwarf_unit unit; /* With the table's own version and sizes. */
    const char *build_folder;
    file_list folders, files; /* By their numbers. */

    uint8_t instruction_size, line_range, first_special;
    int8_t line_base;
    struct span operand_counts, program;
};

/* A unit without a table gives an empty one. */
void line_table_init(struct line_table *table, const struct dwarf_unit *unit,
                     const struct dwarf_entry *root);
void line_table_deinit(struct line_table *table);

/* Appends a file's path, or nothing if the table has no such file. */
void line_table_path(const struct line_table *table, uint64_t file, struct buffer *path);

struct line_row {
    uint64_t start, end, file;
    uint32_t line;
};

void line_table_visit(const struct line_table *table,
                      void (*visit)(void *context, const struct line_row *row), void *context);
