/* Between our UTF-8 and errno, and Windows' UTF-16 and error codes. Results are the caller's to
 * free. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <windows.h>

#include "report/host/system.h"

enum { NATIVE_LONGEST_PATH = 32768 };

NEVER_NULL wchar_t *native_text(const char *text);
/* Absolute, and in the form that lifts the limit of 260 characters if it needs that. */
NEVER_NULL wchar_t *native_path(const char *path);
NEVER_NULL char *native_to_utf8(const wchar_t *text);
/* With `/` for each `\`. */
NEVER_NULL char *native_to_path(const wchar_t *text);

/* The errno for GetLastError's code. */
int native_error(void);

static inline bool native_failure(void)
{
    errno = native_error();
    return false;
}

/* Lets others read, write and rename the file meanwhile, as POSIX does. A directory opens too.
 * INVALID_HANDLE_VALUE, with errno set, on failure. */
HANDLE native_open(const char *path, DWORD access, DWORD disposition, DWORD flags);
/* Takes over a handle that is open for `mode`, or passes on the failure to open it. */
FILE *native_stream(HANDLE handle, const char *mode);
HANDLE native_handle(FILE *stream);

/* Starts a program with these three as its standard streams. NULL, with errno set, on failure. */
HANDLE native_spawn(const char *const *arguments, const HANDLE *streams, DWORD flags);
