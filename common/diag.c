#include "common/diag.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

enum { MESSAGE_MAX = 4096 };

static const char *program_name = "thumbprof";
static int status_on_death = 1;
static enum diag_level shown_level = DIAG_NOTES;
static void (*before_message)(void);

void diag_init(const char *program, int fatal_status)
{
    program_name = program;
    status_on_death = fatal_status;
}

enum diag_level diag_set_level(enum diag_level level)
{
    enum diag_level before = shown_level;
    shown_level = level;
    return before;
}

void diag_before_each_message(void (*prepare)(void))
{
    before_message = prepare;
}

/* Allocates nothing, since it also reports the lack of memory. */
PRINTF_LIKE(2, 0) static void print_line(const char *label, const char *format, va_list arguments)
{
    char message[MESSAGE_MAX], safe[MESSAGE_MAX * UTF8_ESCAPE_GROWTH];

    vsnprintf(message, sizeof message, format, arguments);
    safe[utf8_escape(message, strlen(message), safe)] = '\0';
    if (before_message)
        before_message();
    fprintf(stderr, "%s: %s%s\n", program_name, label, safe);
}

void diag_print(enum diag_level level, const char *format, ...)
{
    if (level > shown_level)
        return;

    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    print_line(level == DIAG_WARNINGS ? "warning: " : "", format, arguments);
    va_end(arguments);
    errno = saved_errno;
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    exit(status_on_death);
}
