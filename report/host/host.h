/* What report needs from the operating system. Only this folder knows POSIX from Windows.
 *
 * Paths and arguments are UTF-8 on Windows, and `/` separates everywhere. These functions print
 * nothing: they return false or NULL with errno set, since only the caller knows whether that is an
 * error, and what to do about it. Returned strings are the caller's to free. */
#pragma once

#include <stdio.h>

#include "common/buffer.h"

/* Call first. Makes the standard streams binary, and returns the arguments to use. */
char **host_init(char **argv);
/* For all or the end of one of those arguments: the text as it was typed, for one that is no path
 * of this machine. Not to be freed. */
const char *host_as_typed(const char *argument);
/* The file of this very program. */
char *host_program_path(void);
/* Not to be freed. NULL if unset or empty. */
const char *host_environment(const char *name);
uint64_t host_milliseconds(void);
/* Each sample is looked up in tables of a few megabytes. This makes that cheaper, most of all in a
 * virtual machine, for a few more megabytes of memory. */
void host_prepare_for_large_job(void);
unsigned host_cpu_count(void);

/* Threads. Any may call what this header declares. */

/* NULL if no thread can be made. */
struct host_thread *host_thread_start(void (*run)(void *context), void *context);
/* Waits for the thread, and releases it. Takes NULL. */
void host_thread_join(struct host_thread *thread);

/* A count that threads add to and take from. A wait lasts until there is one to take. */
NEVER_NULL struct host_semaphore *host_semaphore_create(unsigned count);
void host_semaphore_destroy(struct host_semaphore *semaphore);
void host_semaphore_post(struct host_semaphore *semaphore);
void host_semaphore_wait(struct host_semaphore *semaphore);

/* Files. */

enum host_file_kind { HOST_MISSING, HOST_REGULAR, HOST_DIRECTORY, HOST_LINK, HOST_SPECIAL };

struct host_file_status {
    enum host_file_kind kind;
    uint64_t size, modified;
    uint64_t volume, number; /* Equal for all the names of one file. */
};

struct host_file_status host_status(const char *path, bool follow_links);
/* For regular files. Some file systems give all the same number, so the rest is compared too. */
static inline bool host_is_same_file(struct host_file_status a, struct host_file_status b)
{
    return a.kind == HOST_REGULAR && b.kind == HOST_REGULAR && a.size == b.size &&
           a.modified == b.modified && a.volume == b.volume && a.number == b.number;
}
/* Of standard input. */
struct host_file_status host_input_status(void);
/* NULL if it is no link. */
char *host_read_link(const char *path);
/* Calls `visit` with each name but `.` and `..`, in no order. */
bool host_list_directory(const char *path, void (*visit)(void *context, const char *name),
                         void *context);
bool host_make_directories(const char *path);
char *host_current_directory(void);
bool host_is_absolute(const char *path);
/* $THUMBPROF_CACHE, or else our part of the user's cache. It may not exist yet. NULL if none. */
char *host_cache_directory(void);

/* Binary mode, and not inherited by tools. `mode` is "r" or "w". */
FILE *host_open(const char *path, const char *mode);
/* For reading and writing; it is gone once closed. */
FILE *host_open_temporary(void);
/* The path of a new private file with these bytes, for a tool to open. The caller removes it. */
char *host_write_temporary(struct span bytes);
/* Keeps other users from reading it. */
void host_make_private(FILE *file);
/* Sets the time of its last change to now. */
void host_touch(const char *path);
void host_remove(const char *path);
/* It replaces `new_path`. */
bool host_rename(const char *path, const char *new_path);
/* False for what cannot seek, such as a pipe. */
bool host_file_size(FILE *file, uint64_t *size);
/* Or a socket. */
bool host_is_pipe(FILE *file);
bool host_seek(FILE *file, uint64_t offset);
/* Like read(2), past the FILE's buffer: it returns what a pipe has now. 0 at the end, -1 on error.
 */
ptrdiff_t host_read(FILE *file, void *bytes, size_t size);
/* The same from an offset, so that threads can share a file. Seek before any other use of it. */
ptrdiff_t host_read_at(FILE *file, uint64_t offset, void *bytes, size_t size);
/* Whether host_read() would return at once. It waits for that no longer than it is told. */
bool host_wait_readable(FILE *file, unsigned milliseconds);

/* The errno of the write or flush that just failed. Windows has no SIGPIPE, so there it is this
 * that ends the program quietly if the reader has gone. */
int host_write_error(void);

/* A regular file, read-only. */
bool host_map(const char *path, struct span *bytes);
void host_unmap(struct span bytes);

/* A file that takes the place of `path` all at once, or not at all. A `path` that is a device or a
 * pipe is written directly, and a link keeps pointing at the new contents. */
struct host_replacement {
    FILE *file;
    char *path, *temporary_path;
};

bool host_replacement_begin(struct host_replacement *replacement, const char *path);
/* It takes its place now, and stays open. `temporary_path` is then NULL. */
bool host_replacement_publish(struct host_replacement *replacement);
/* Closes the file. With `keep` it takes its place; without, or on failure, it is removed. */
bool host_replacement_end(struct host_replacement *replacement, bool keep);

/* Tools. */

/* The program that `name` would start, searching PATH unless `name` has a folder in it. */
char *host_find_tool(const char *name);
/* Calls `visit` with each name in each folder of PATH. */
void host_list_tools(void (*visit)(void *context, const char *name), void *context);

struct host_tool {
    const char *const *arguments; /* Ends with NULL. No shell sees them. */
    struct span input;

    struct buffer output, errors; /* With LF line ends. The caller's to release. */
    int start_error;              /* An errno if it could not be started, else 0. */
    int status;                   /* -1 if it was killed. */
};

/* Runs the tools in the C locale, several at a time, and calls `finished`, if given, as each ends,
 * so that its output can be used and released while the others run. */
void host_run_tools(struct host_tool *tools, size_t count,
                    void (*finished)(void *context, size_t index), void *context);

/* The terminal. */

/* 0 if `stream` is no terminal. */
unsigned host_terminal_columns(FILE *stream);
unsigned host_terminal_rows(FILE *stream);
/* Whether `stream` is a terminal that understands ANSI escapes. */
bool host_terminal_has_escapes(FILE *stream);
