#include "record/system/files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "common/memory.h"

enum { READ_SIZE = 4096 };

/* Declares `name`, and fills it from the calling function's `format` and the arguments behind. */
#define FORMAT_PATH(name, format)                                                                  \
    char name[PATH_MAX];                                                                           \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(name, PATH_MAX, format, arguments);                                                  \
    va_end(arguments)

bool proc_is_ours(void)
{
    static atomic_bool is_proven;
    char self[16] = {0};

    if (!is_proven && readlink("/proc/self", self, sizeof self - 1) > 0)
        is_proven = strtol(self, NULL, 10) == getpid();
    return is_proven;
}

static bool is_foreign(const char *path)
{
    return strncmp(path, "/proc/", 6) == 0 && isdigit((unsigned char)path[6]) && !proc_is_ours();
}

bool file_read(struct buffer *out, const char *path, ...)
{
    FORMAT_PATH(name, path);
    int fd = is_foreign(name) ? -1 : open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    ssize_t got;
    do {
        got = read(fd, buffer_extend(out, READ_SIZE), READ_SIZE);
        out->size -= READ_SIZE - (size_t)MAX(got, 0);
    } while (got > 0 || (got < 0 && errno == EINTR));
    close(fd);
    return got == 0;
}

char *file_text(const char *path, ...)
{
    FORMAT_PATH(name, path);
    struct buffer text = {0};

    if (!file_read(&text, "%s", name)) {
        buffer_deinit(&text);
        return NULL;
    }
    if (text.size && text.data[text.size - 1] == '\n')
        text.size--;
    return buffer_text(&text);
}

int64_t file_number(int64_t fallback, const char *path, ...)
{
    FORMAT_PATH(name, path);
    char *text = file_text("%s", name);
    int64_t number = text && *text ? strtoll(text, NULL, 0) : fallback;

    free(text);
    return number;
}

char *file_field(const char *key, const char *path, ...)
{
    FORMAT_PATH(name, path);
    char *text = file_text("%s", name), *value = NULL;
    size_t length = strlen(key);

    for (char *rest = text, *line; !value && (line = strsep(&rest, "\n"));) {
        if (strncmp(line, key, length) != 0)
            continue;
        line += length + strspn(line + length, " \t");
        if (*line == ':')
            value = xstrdup(line + 1 + strspn(line + 1, " \t"));
    }
    free(text);
    return value;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

name_list directory_names(const char *path, ...)
{
    FORMAT_PATH(name, path);
    name_list names = {0};
    DIR *directory = is_foreign(name) ? NULL : opendir(name);
    if (!directory)
        return names;

    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            vec_push(&names, xstrdup(entry->d_name));
    closedir(directory);
    vec_sort(&names, compare_names);
    return names;
}
