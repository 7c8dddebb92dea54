#include "report/host/device_paths.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "report/host/host.h"

/* As Linux's own. */
enum { MOST_LINKS = 40, LONGEST_PATH = 4096 };

const char *path_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, (size_t)(slash - path)) : xstrdup(".");
}

static void drop_last_part(struct buffer *path, size_t root_size)
{
    while (path->size > root_size && path->data[--path->size] != '/')
        continue;
}

/* Moves parts from `rest` to `done` until one is a link. Returns what then remains to be walked,
 * or NULL at the end. */
static char *walk_to_link(struct buffer *done, size_t root_size, struct span rest)
{
    while (rest.size) {
        struct span part = text_take_until(&rest, '/');
        if (text_equals(part, ".."))
            drop_last_part(done, root_size);
        if (!part.size || text_equals(part, ".") || text_equals(part, ".."))
            continue;

        buffer_put_u8(done, '/');
        buffer_put(done, part.data, part.size);
        char *target = host_read_link(buffer_text(done));
        if (target) {
            drop_last_part(done, root_size);
            if (target[0] == '/')
                done->size = root_size;
            char *remaining = xformat("%s/%.*s", target, (int)rest.size, (const char *)rest.data);
            free(target);
            return remaining;
        }
    }
    return NULL;
}

char *path_resolve_in_root(const char *root, const char *path)
{
    /* On Windows a backslash separates too: `..\` climbs out unseen, and `/\` names a server. */
    if (strlen(path) > LONGEST_PATH || strstr(path, "..\\") || strstr(path, "\\..") ||
        strstr(path, "/\\"))
        return NULL;

    struct buffer done = {0};
    size_t root_size = strlen(root);
    buffer_put(&done, root, root_size);

    char *rest = xstrdup(path);
    for (unsigned links = 0; rest && links <= MOST_LINKS; links++) {
        char *next = walk_to_link(&done, root_size, text_of(rest));
        free(rest);
        rest = next;
    }
    char *resolved = rest ? NULL : xstrdup(buffer_text(&done) + root_size);
    free(rest);
    buffer_deinit(&done);
    return resolved;
}

char *path_in_root(const char *root, const char *path)
{
    /* With no root the system follows the links itself, in far fewer calls. */
    if (!root[0] && path[0] == '/' && path[1] != '/' && !strchr(path, '\\'))
        return xstrdup(path);

    char *resolved = path_resolve_in_root(root, path);
    char *whole = resolved ? xformat("%s%s", root, resolved) : NULL;
    free(resolved);
    return whole;
}
