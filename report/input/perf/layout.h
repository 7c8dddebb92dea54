/* Shows a structure from a one-line description of it, so that each record and feature section is a
 * row in a table. A description is words, with single spaces between them:
 *
 *     NAME:TYPE                A value. TYPE is one of:
 *         u8 u16 u32 u64 i32       a number
 *         x16 x32 x64              the same in hex
 *         str                      a u32 size, then text
 *         text                     up to a NUL
 *         textN bytesN             N bytes
 *         bits                     a u64 count, then them
 *     -N                       N bytes that say nothing.
 *     NAME[COUNT WORDS... ]    A list. COUNT is the type that holds its length, `*` for as many as
 *                              there are, or `cpus` for one per CPU.
 *
 * A lone word with no NAME stands for its whole list item or structure. Structures grow at their
 * ends from version to version, so fields stop where the bytes do. */
#pragma once

#include "report/input/field_writer.h"

struct layout_reader {
    struct cursor bytes;
    uint32_t cpu_count;
    const struct field_writer *out;
};

/* Adds the fields to the struct that is open. */
void layout_write_fields(struct layout_reader *reader, const char *layout);
/* Writes one value of this name: a struct, unless `layout` is a lone word. */
void layout_write_value(struct layout_reader *reader, const char *name, const char *layout);
