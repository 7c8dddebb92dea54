/* Names in a recording are bytes that anyone may have chosen. This tells text from the rest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_ESCAPE_GROWTH = 4 };

/* Decodes one character of `size` > 0 bytes. Returns its length, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *character);

/* False for what could steer a terminal: C0 and C1 controls, line and direction overrides. */
bool utf8_is_printable(uint32_t character);

/* Copies `text`, with \xNN for each byte that is not part of a printable character. `escaped`
 * needs UTF8_ESCAPE_GROWTH * size bytes. Returns the length written, and adds no NUL. */
size_t utf8_escape(const char *text, size_t size, char *escaped);
