/* Messages to the user, and the project's one error convention: a function that fails says why,
 * once, through fail(), and returns false or NULL. Its callers pass that on in silence. What only
 * stands in for the C library (report/host/, and the byte source under the readers) is silent as
 * that is, and its caller says why.
 *
 * A message names the object, the cause and the next step. It goes to standard error behind the
 * program's name, with control characters escaped, so it may quote a recording. */
#pragma once

#include <stdbool.h>

#include "common/compiler.h"

enum diag_level { DIAG_SILENT, DIAG_ERRORS, DIAG_WARNINGS, DIAG_NOTES, DIAG_DETAILS };

/* `fatal_status` is the exit status of die(). The level starts at DIAG_NOTES. */
void diag_init(const char *program, int fatal_status);
/* Returns the level before. */
enum diag_level diag_set_level(enum diag_level level);
/* For wiping a progress line off the terminal. */
void diag_before_each_message(void (*prepare)(void));

void diag_print(enum diag_level level, const char *format, ...) PRINTF_LIKE(2, 3);

/* For what leaves no way on, which is running out of memory. */
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1, 2);

static inline bool diag_failure(void)
{
    return false;
}

/* Evaluates to false. All four keep errno. */
#define fail(...) (diag_print(DIAG_ERRORS, __VA_ARGS__), diag_failure())
#define warn(...) diag_print(DIAG_WARNINGS, __VA_ARGS__)
#define note(...) diag_print(DIAG_NOTES, __VA_ARGS__)
#define detail(...) diag_print(DIAG_DETAILS, __VA_ARGS__)
