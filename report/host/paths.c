#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "report/host/system.h"

bool host_make_directories(const char *path)
{
    /* A leading part may be one that nobody can make, such as a drive: only the last one tells. */
    char *part = xstrdup(path);
    for (char *slash = strchr(part, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        host_make_directory(part);
        *slash = '/';
    }
    free(part);
    return host_make_directory(path);
}

char *host_write_temporary(struct span bytes)
{
    char *path = host_create_temporary();
    if (!path)
        return NULL;
    FILE *file = host_open(path, "w");
    bool written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    if (file && fclose(file) == 0 && written)
        return path;
    host_remove(path);
    free(path);
    return NULL;
}

void host_replacement_release(struct host_replacement *replacement)
{
    host_forget_unfinished(replacement->temporary_path);
    free(replacement->path);
    free(replacement->temporary_path);
    *replacement = (struct host_replacement){0};
}

bool host_replacement_publish(struct host_replacement *replacement)
{
    if (!host_rename(replacement->temporary_path, replacement->path))
        return false;
    host_forget_unfinished(replacement->temporary_path);
    free(replacement->temporary_path);
    replacement->temporary_path = NULL;
    return true;
}

bool host_replacement_end(struct host_replacement *replacement, bool keep)
{
    bool written = !ferror(replacement->file);
    bool done = fclose(replacement->file) == 0 && written;
    if (replacement->temporary_path) {
        done = done && (!keep || host_rename(replacement->temporary_path, replacement->path));
        if (!keep || !done)
            host_remove(replacement->temporary_path);
    }
    host_replacement_release(replacement);
    return done;
}

char *host_cache_directory(void)
{
    const char *chosen = host_environment("THUMBPROF_CACHE");
    if (chosen)
        return xstrdup(chosen);
    char *user_cache = host_user_cache();
    char *ours = user_cache ? xformat("%s/thumbprof", user_cache) : NULL;
    free(user_cache);
    return ours;
}

/* NULL at the end. An empty entry would be the current folder, which may hold a stranger's files.
 */
static char *take_path_folder(const char **at)
{
    if (!*at)
        return NULL;
    const char *folder = *at + strspn(*at, host_path_separators);
    size_t length = strcspn(folder, host_path_separators);
    *at = folder + length;
    return length ? xstrndup(folder, length) : NULL;
}

char *host_search_path(const char *name, char *(*accept)(const char *path))
{
    const char *at = host_environment("PATH");
    char *program = NULL;

    for (char *folder; !program && (folder = take_path_folder(&at)); free(folder)) {
        char *path = xformat("%s/%s", folder, name);
        program = accept(path);
        free(path);
    }
    if (!program)
        errno = ENOENT;
    return program;
}

void host_list_tools(void (*visit)(void *context, const char *name), void *context)
{
    const char *at = host_environment("PATH");
    for (char *folder; (folder = take_path_folder(&at)); free(folder))
        host_list_directory(folder, visit, context);
}
