/* A file is replaced by writing another beside it, and renaming that. */
#include "report/host/windows/native.h"

#include <stdlib.h>

#include "common/memory.h"
#include "report/host/system.h"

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
        host_replacement_release(replacement);
    return replacement->file != NULL;
}

void host_forget_unfinished(const char *temporary_path)
{
    (void)temporary_path;
}
