/* A JSON writer that places the commas. `key` is NULL inside an array and at the top. The output is
 * valid UTF-8 for any input, and safe inside an HTML script element. A top-level value ends its
 * line, so several make JSON lines. */
#pragma once

#include "report/output/output.h"

struct json {
    struct output *out;
    unsigned depth;
    bool after_value;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL gives null. A byte that is not UTF-8 becomes the text \xNN. */
void json_string(struct json *json, const char *key, const char *value);
void json_string_bytes(struct json *json, const char *key, struct span value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
/* A string such as "0x1f": addresses do not fit a double. */
void json_hex(struct json *json, const char *key, uint64_t value);
void json_number(struct json *json, const char *key, double value);
/* `value` divided by a million, exactly, and several times faster than json_number(). */
void json_millionths(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
/* A value that is JSON already. */
void json_literal(struct json *json, const char *key, struct span value);
