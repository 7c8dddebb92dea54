/* Windows follows links itself: to callers there are none. */
#include "report/host/windows/native.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static uint64_t join_halves(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

static struct host_file_status status_of(HANDLE handle)
{
    struct host_file_status status = {.kind = HOST_SPECIAL};
    BY_HANDLE_FILE_INFORMATION file;
    if (GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &file)) {
        FILETIME modified = file.ftLastWriteTime;
        status.kind =
            file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? HOST_DIRECTORY : HOST_REGULAR;
        status.size = join_halves(file.nFileSizeHigh, file.nFileSizeLow);
        status.modified = join_halves(modified.dwHighDateTime, modified.dwLowDateTime);
        status.volume = file.dwVolumeSerialNumber;
        status.number = join_halves(file.nFileIndexHigh, file.nFileIndexLow);
    }
    return status;
}

struct host_file_status host_status(const char *path, bool follow_links)
{
    (void)follow_links;
    HANDLE handle = native_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0);
    if (handle == INVALID_HANDLE_VALUE)
        return (struct host_file_status){.kind = HOST_MISSING};

    struct host_file_status status = status_of(handle);
    CloseHandle(handle);
    return status;
}

struct host_file_status host_input_status(void)
{
    return status_of(native_handle(stdin));
}

char *host_read_link(const char *path)
{
    (void)path;
    errno = EINVAL;
    return NULL;
}

bool host_list_directory(const char *path, void (*visit)(void *context, const char *name),
                         void *context)
{
    char *pattern = xformat("%s/*", path);
    wchar_t *wide = native_path(pattern);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    bool found = search != INVALID_HANDLE_VALUE || native_failure();
    free(wide);
    free(pattern);
    if (!found)
        return false;

    do {
        char *name = native_to_utf8(entry.cFileName);
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            visit(context, name);
        free(name);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    return true;
}

bool host_make_directory(const char *path)
{
    if (host_status(path, true).kind == HOST_DIRECTORY)
        return true;
    wchar_t *wide = native_path(path);
    bool made = CreateDirectoryW(wide, NULL) || native_failure();
    free(wide);
    return made;
}

char *host_current_directory(void)
{
    wchar_t *wide = native_path(".");
    char *path = native_to_path(wide);
    free(wide);
    return path;
}

bool host_is_absolute(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

/* Only an .exe: a batch file would be given to a shell. */
static char *accept_program(const char *path)
{
    const char *suffix = strrchr(path, '.');
    char *program = xformat("%s%s", path, suffix && _stricmp(suffix, ".exe") == 0 ? "" : ".exe");
    if (host_status(program, true).kind == HOST_REGULAR)
        return program;
    free(program);
    errno = ENOENT;
    return NULL;
}

const char host_path_separators[] = ";";

char *host_find_tool(const char *name)
{
    return strpbrk(name, "/:") ? accept_program(name) : host_search_path(name, accept_program);
}
