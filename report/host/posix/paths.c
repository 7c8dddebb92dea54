#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "report/host/system.h"

static enum host_file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return HOST_REGULAR;
    if (S_ISDIR(mode))
        return HOST_DIRECTORY;
    return S_ISLNK(mode) ? HOST_LINK : HOST_SPECIAL;
}

static struct host_file_status status_of(const struct stat *status)
{
    return (struct host_file_status){
        .kind = kind_of(status->st_mode),
        .size = (uint64_t)status->st_size,
        .modified =
            (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec,
        .volume = (uint64_t)status->st_dev,
        .number = (uint64_t)status->st_ino,
    };
}

struct host_file_status host_status(const char *path, bool follow_links)
{
    struct stat status;
    if ((follow_links ? stat(path, &status) : lstat(path, &status)) != 0)
        return (struct host_file_status){.kind = HOST_MISSING};
    return status_of(&status);
}

struct host_file_status host_input_status(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return (struct host_file_status){.kind = HOST_MISSING};
    return status_of(&status);
}

char *host_read_link(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length < 0 ? NULL : xstrndup(target, (size_t)length);
}

bool host_list_directory(const char *path, void (*visit)(void *context, const char *name),
                         void *context)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name);
    closedir(directory);
    return true;
}

bool host_make_directory(const char *path)
{
    return mkdir(path, 0777) == 0 ||
           (errno == EEXIST && host_status(path, true).kind == HOST_DIRECTORY);
}

char *host_current_directory(void)
{
    return getcwd(NULL, 0);
}

bool host_is_absolute(const char *path)
{
    return path[0] == '/';
}

static char *accept_program(const char *path)
{
    if (access(path, X_OK) != 0)
        return NULL;
    errno = EISDIR;
    return host_status(path, true).kind == HOST_REGULAR ? xstrdup(path) : NULL;
}

const char host_path_separators[] = ":";

char *host_find_tool(const char *name)
{
    return strchr(name, '/') ? accept_program(name) : host_search_path(name, accept_program);
}
