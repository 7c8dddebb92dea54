/* Turns the text encodings of other runtimes into UTF-8. */
#pragma once

#include "common/buffer.h"

/* Appends Latin-1, UTF-16 or UTF-32, for a `unit_size` of 1, 2 or 4. What is no character becomes
 * U+FFFD. */
void unicode_put_units(struct buffer *out, struct cursor units, size_t unit_size);
/* Appends the modified UTF-8 of Java and Ark, which encodes each half of a surrogate pair. */
void unicode_put_modified_utf8(struct buffer *out, const char *text);
