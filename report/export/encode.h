/* Encodings that several formats need. */
#pragma once

#include "report/output/output.h"

/* Replaces what `text` holds with `name` as printable UTF-8, and returns that. */
NEVER_NULL char *encode_printable(struct buffer *text, const char *name);

enum deflate_wrapper { WRAPPER_ZLIB, WRAPPER_GZIP };

void encode_deflate(struct output *out, struct span bytes, enum deflate_wrapper wrapper);
void encode_base64(struct output *out, struct span bytes);
