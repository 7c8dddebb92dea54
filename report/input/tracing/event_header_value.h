/* One value of an EventHeader event. Its encoding says how many bytes it has, and its format what
 * they mean. */
#pragma once

#include "report/input/field_writer.h"

enum event_header_encoding {
    ENCODING_STRUCT = 1,
    ENCODING_VALUE8,
    ENCODING_VALUE16,
    ENCODING_VALUE32,
    ENCODING_VALUE64,
    ENCODING_VALUE128,
    ENCODING_TERMINATED8,
    ENCODING_TERMINATED16,
    ENCODING_TERMINATED32,
    ENCODING_COUNTED8,
    ENCODING_COUNTED16,
    ENCODING_COUNTED32,
    ENCODING_COUNTED_BINARY,
};

/* False, with nothing written, if the encoding is unknown or the payload too short. */
bool event_header_value_write(const struct field_writer *out, const char *name, uint8_t encoding,
                              uint8_t format, struct cursor *payload, struct buffer *scratch);
