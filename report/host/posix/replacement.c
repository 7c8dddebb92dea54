/* A file is replaced by writing another beside it, and renaming that. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "report/host/system.h"

/* The temporary files to remove if we are interrupted. An export and a cache entry may overlap. */
static _Atomic(const char *) unfinished[4];

static void remove_unfinished(int signal_number)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++)
        if (unfinished[i])
            unlink(unfinished[i]);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void exchange_unfinished(const char *old, const char *new)
{
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&unfinished[i], &expected, new))
            return;
    }
}

static void remove_if_interrupted(const char *path)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
    exchange_unfinished(NULL, path);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction now;
        if (sigaction(signals[i], NULL, &now) == 0 && now.sa_handler == SIG_DFL)
            signal(signals[i], remove_unfinished);
    }
}

/* `name` in the folder that holds `path`. */
static char *beside(const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    return xformat("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. */
static char *follow_links(const char *path)
{
    enum { MOST_LINKS = 40 };
    char *current = xstrdup(path);
    char *target;
    for (int links = 0; links < MOST_LINKS && (target = host_read_link(current)); links++) {
        char *next = beside(target[0] == '/' ? "" : current, target);
        free(target);
        free(current);
        current = next;
    }
    return current;
}

/* As with /dev/stdout: whoever redirected it would be left holding the old file. */
static bool is_standard_output(const struct stat *file)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

/* Not mkstemp, whose files lack the permissions that the user's umask gives. */
static FILE *create_beside(const char *path, char **created)
{
    for (unsigned attempt = 0;; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".thumbprof-%d-%u", (int)getpid(), attempt);
        *created = beside(path, name);
        FILE *file = fopen(*created, "wxe");
        if (file || errno != EEXIST)
            return file;
        free(*created);
    }
}

bool host_replacement_begin(struct host_replacement *replacement, const char *path)
{
    *replacement = (struct host_replacement){0};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return false;
    if (exists && (!S_ISREG(old.st_mode) || is_standard_output(&old))) {
        replacement->file = host_open(path, "w");
        return replacement->file != NULL;
    }

    replacement->path = follow_links(path);
    replacement->file = create_beside(replacement->path, &replacement->temporary_path);
    if (!replacement->file) {
        host_replacement_release(replacement);
        return false;
    }
    remove_if_interrupted(replacement->temporary_path);
    if (exists)
        fchmod(fileno(replacement->file), old.st_mode & 0777);
    return true;
}

void host_forget_unfinished(const char *temporary_path)
{
    exchange_unfinished(temporary_path, NULL);
}
