/* What the POSIX and the Windows halves of this folder share, and nobody else needs. */
#pragma once

#include "report/host/host.h"

/* How many tools may run at once. */
enum { HOST_MOST_TOOLS = 16 };

/* Turns a tool's CRLF into LF. A Linux report meets them too, running objdump.exe under WSL. */
void host_normalize_lines(struct buffer *text);

/* One level. True also if there is such a directory already. */
bool host_make_directory(const char *path);

/* The user's folder for all programs' caches. NULL if there is none. */
char *host_user_cache(void);

/* The first of PATH's folders, joined with `name`, that `accept` returns a program for. */
char *host_search_path(const char *name, char separator, char *(*accept)(const char *path));
