/* A cost as people read it. */
#pragma once

#include <stdbool.h>

enum { AMOUNT_TEXT_SIZE = 32 };

/* Such as "1.2 ms", or for events "3.4 M". Returns `text`. */
char *amount_text(double amount, bool in_nanoseconds, char text[AMOUNT_TEXT_SIZE]);
