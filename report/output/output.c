#include "report/output/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/host/overwrite.h"
#include "report/host/progress.h"

enum { BLOCK_SIZE = 64 * 1024 };

bool output_begin(struct output *out, const char *path)
{
    *out = (struct output){.file = stdout};
    if (path && strcmp(path, "-") != 0) {
        if (!host_replacement_begin(&out->replacement, path))
            return fail("cannot write %s: %s", path, strerror(errno));
        out->file = out->replacement.file;
        out->path = path;
    }
    out->at = out->block = xmalloc(BLOCK_SIZE);
    out->end = out->block + BLOCK_SIZE;
    out->columns = host_terminal_columns(out->file);
    out->colour = host_terminal_has_escapes(out->file) && !host_environment("NO_COLOR");
    return true;
}

static void write_through(struct output *out, const void *bytes, size_t size)
{
    if (out->columns)
        progress_clear();
    else if (out->path)
        progress_show("writing", -1);
    if (!out->error && fwrite(bytes, 1, size, out->file) != size)
        out->error = host_write_error();
}

void output_flush(struct output *out)
{
    write_through(out, out->block, (size_t)(out->at - out->block));
    out->at = out->block;
    if (!out->error && fflush(out->file) != 0)
        out->error = host_write_error();
}

static void grow(struct output *out, size_t more)
{
    size_t held = output_held(out).size, capacity = 2 * (held + more) + 1;

    out->block = xrealloc(out->block, capacity, 1);
    out->at = out->block + held;
    out->end = out->block + capacity;
}

void output_overflow(struct output *out, const void *bytes, size_t size)
{
    if (out->file)
        output_flush(out);
    else
        grow(out, size);
    if (out->file && size >= BLOCK_SIZE) {
        write_through(out, bytes, size);
    } else if (size) {
        memcpy(out->at, bytes, size);
        out->at += size;
    }
}

bool output_end(struct output *out, bool keep)
{
    output_flush(out);
    free(out->block);
    progress_clear();
    if (keep && out->path && overwrite_hits_input())
        keep = fail("-o %s would replace a file that was read; choose another name", out->path);
    bool whole = keep && !out->error;
    if (out->path && !host_replacement_end(&out->replacement, whole) && whole)
        out->error = errno;
    if (keep && out->error)
        return fail("cannot write %s: %s", out->path ? out->path : "standard output",
                    strerror(out->error));
    return keep;
}

void output_format(struct output *out, const char *format, ...)
{
    char line[256];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    size_t size = (size_t)MAX(length, 0);
    if (size < sizeof line) {
        output_bytes(out, line, size);
        return;
    }
    char *long_line = xmalloc(size + 1);
    va_start(arguments, format);
    vsnprintf(long_line, size + 1, format, arguments);
    va_end(arguments);
    output_bytes(out, long_line, size);
    free(long_line);
}

void output_spaces(struct output *out, size_t count)
{
    static const char spaces[] = "                                ";

    for (size_t part; count; count -= part) {
        part = MIN(count, sizeof spaces - 1);
        output_bytes(out, spaces, part);
    }
}

static inline void output_number(struct output *out, uint64_t value, unsigned base, unsigned width)
{
    char digits[20], *end = digits + sizeof digits, *first = end;

    do
        *--first = "0123456789abcdef"[value % base];
    while (value /= base);

    size_t length = (size_t)(end - first);
    if (width > length)
        output_spaces(out, width - length);
    if (length == 1)
        output_char(out, *first);
    else
        output_bytes(out, first, length);
}

void output_decimal(struct output *out, uint64_t value, unsigned width)
{
    output_number(out, value, 10, width);
}

void output_hex(struct output *out, uint64_t value, unsigned width)
{
    output_number(out, value, 16, width);
}

void output_style(struct output *out, enum style style)
{
    static const char *const escapes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_GREEN] = "\033[32m", [STYLE_YELLOW] = "\033[33m",
        [STYLE_CYAN] = "\033[36m",
    };
    if (out->colour)
        output_text(out, escapes[style]);
}

enum style style_of_percent(double percent)
{
    return percent >= 5 ? STYLE_RED : percent >= 0.5 ? STYLE_YELLOW : STYLE_PLAIN;
}
