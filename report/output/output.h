/* Where a result goes: standard output, or a file that is replaced only by a whole result. Writing
 * cannot fail; output_end() tells. */
#pragma once

#include "report/host/host.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW, STYLE_CYAN };

struct output {
    char *at, *end, *block;
    FILE *file;
    const char *path;
    struct host_replacement replacement;
    int error;
    unsigned columns; /* Of the terminal; 0 if it is none, and lines may be any length. */
    bool colour;
};

/* A `path` of NULL or "-" is standard output. */
bool output_begin(struct output *out, const char *path);
/* Returns whether all was written. Without `keep` an earlier file stays, and the result is false.
 */
bool output_end(struct output *out, bool keep);
void output_flush(struct output *out);

/* Zeroed storage is an output that stays in memory, for text that will be written many times. Set
 * `at` to `block` to empty it, and free `block` at the end. */
static inline struct span output_held(const struct output *out)
{
    return (struct span){(const uint8_t *)out->block, (size_t)(out->at - out->block)};
}

void output_overflow(struct output *out, const void *bytes, size_t size);

static inline void output_bytes(struct output *out, const void *bytes, size_t size)
{
    if (UNLIKELY(size >= (size_t)(out->end - out->at))) {
        output_overflow(out, bytes, size);
    } else if (size) {
        memcpy(out->at, bytes, size);
        out->at += size;
    }
}

static inline void output_char(struct output *out, char c)
{
    output_bytes(out, &c, 1);
}

/* For our own text. What came from a recording goes through output_name() or a format's writer. */
static inline void output_text(struct output *out, const char *text)
{
    output_bytes(out, text, strlen(text));
}

void output_format(struct output *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Right-aligned in at least `width` columns. */
void output_decimal(struct output *out, uint64_t value, unsigned width);
void output_hex(struct output *out, uint64_t value, unsigned width);
void output_spaces(struct output *out, size_t count);

/* Any bytes, with \xNN for what is not printable UTF-8. */
void output_name(struct output *out, const char *name);
void output_name_bytes(struct output *out, struct span name);
/* The same, shortened in the middle to at most `width` columns, if that is not 0. Returns the
 * columns used. */
size_t output_name_within(struct output *out, const char *name, size_t width);
/* The same for a function's short form, which loses its outer scopes first. */
size_t output_function_within(struct output *out, const char *name, size_t width);
size_t output_name_width(const char *name);

/* Nothing unless it is a terminal and NO_COLOR is unset. */
void output_style(struct output *out, enum style style);
/* The colour for a share of the samples. */
enum style style_of_percent(double percent);
