/* A file is replaced by writing another beside it, and renaming that. */
#include "report/host/windows/native.h"

#include <stdlib.h>

#include "common/memory.h"

static char *follow_links(const char *path)
{
    HANDLE handle = native_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return xstrdup(path);
    wchar_t *wide = xcalloc(NATIVE_LONGEST_PATH, sizeof *wide);
    char *target = GetFinalPathNameByHandleW(handle, wide, NATIVE_LONGEST_PATH, 0)
                       ? native_to_utf8(wide)
                       : xstrdup(path);
    free(wide);
    CloseHandle(handle);
    return target;
}

static void release(struct host_replacement *replacement)
{
    free(replacement->path);
    free(replacement->temporary_path);
    *replacement = (struct host_replacement){0};
}

bool host_replacement_begin(struct host_replacement *replacement, const char *path)
{
    *replacement = (struct host_replacement){0};
    enum host_file_kind kind = host_status(path, true).kind;
    if (kind == HOST_REGULAR || kind == HOST_MISSING) {
        replacement->path = follow_links(path);
        replacement->temporary_path =
            xformat("%s.%lu.part", replacement->path, GetCurrentThreadId());
        path = replacement->temporary_path;
    }
    replacement->file = host_open(path, "w");
    if (!replacement->file)
        release(replacement);
    return replacement->file != NULL;
}

bool host_replacement_publish(struct host_replacement *replacement)
{
    if (!host_rename(replacement->temporary_path, replacement->path))
        return false;
    free(replacement->temporary_path);
    replacement->temporary_path = NULL;
    return true;
}

bool host_replacement_end(struct host_replacement *replacement, bool keep)
{
    bool written = !ferror(replacement->file);
    bool done = fclose(replacement->file) == 0 && written;
    if (replacement->temporary_path) {
        if (done && keep)
            done = host_rename(replacement->temporary_path, replacement->path);
        if (!keep || !done)
            host_remove(replacement->temporary_path);
    }
    release(replacement);
    return done;
}
