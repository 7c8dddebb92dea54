#include "report/host/system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void host_normalize_lines(struct buffer *text)
{
    const uint8_t *first = text->size ? memchr(text->data, '\r', text->size) : NULL;
    if (!first)
        return;
    size_t kept = (size_t)(first - text->data);
    for (size_t i = kept; i < text->size; i++)
        if (text->data[i] != '\r' || i + 1 == text->size || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    text->size = kept;
}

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

char *host_search_path(const char *name, char separator, char *(*accept)(const char *path))
{
    /* An empty entry would be the current folder, which may hold a stranger's files. */
    for (const char *at = host_environment("PATH"); at && *at;) {
        size_t length = strcspn(at, (char[]){separator, '\0'});
        char *path = xformat("%.*s/%s", (int)length, at, name);
        char *program = length ? accept(path) : NULL;
        free(path);
        if (program)
            return program;
        at += length + (at[length] != '\0');
    }
    errno = ENOENT;
    return NULL;
}
