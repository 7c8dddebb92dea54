/* Hands values to a field_visitor. `name` is NULL inside an array. */
#pragma once

#include "report/input/tracepoint.h"

struct field_writer {
    field_visitor *visit;
    void *context;
};

void field_put(const struct field_writer *out, enum field_kind kind, const char *name,
               struct span value);
void field_unsigned(const struct field_writer *out, const char *name, uint64_t value);
void field_signed(const struct field_writer *out, const char *name, int64_t value);
void field_boolean(const struct field_writer *out, const char *name, bool value);
void field_unknown(const struct field_writer *out, const char *name);
/* As text such as "0x1f": addresses do not fit a JSON number. */
void field_hex(const struct field_writer *out, const char *name, uint64_t value);
/* Two hex digits for each byte. */
void field_hex_bytes(const struct field_writer *out, const char *name, struct span bytes,
                     const char *separator);
void field_text(const struct field_writer *out, const char *name, const char *text);
/* Up to the first NUL, if it has one. */
void field_padded_text(const struct field_writer *out, const char *name, struct span text);

void field_begin_array(const struct field_writer *out, const char *name);
void field_begin_struct(const struct field_writer *out, const char *name);
void field_end(const struct field_writer *out);
