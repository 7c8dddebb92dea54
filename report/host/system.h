/* What the POSIX and the Windows halves of this folder share, and nobody else needs. */
#pragma once

#include "report/host/host.h"

/* How many tools may run at once. */
enum { HOST_MOST_TOOLS = 16 };

/* A running tool. NULL, with the tool's `start_error` set, if it could not be started. */
struct host_child *host_child_start(struct host_tool *tool);
/* Waits for any one to end, fills in its tool's results, releases it and returns its index. */
size_t host_child_wait(struct host_child *const *children, size_t count);

/* One level. True also if there is such a directory already. */
bool host_make_directory(const char *path);

/* Makes an empty private file, and returns its path. */
char *host_create_temporary(void);

/* An interrupt need no longer remove it. */
void host_forget_unfinished(const char *temporary_path);
void host_replacement_release(struct host_replacement *replacement);

/* The user's folder for all programs' caches. NULL if there is none. */
char *host_user_cache(void);

/* What stands between the folders of PATH. */
extern const char host_path_separators[];
/* The first of PATH's folders, joined with `name`, that `accept` returns a program for. */
char *host_search_path(const char *name, char *(*accept)(const char *path));
