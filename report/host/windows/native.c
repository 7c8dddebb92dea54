#include "report/host/windows/native.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

wchar_t *native_text(const char *text)
{
    int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = xcalloc((size_t)length + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
    return wide;
}

char *native_to_utf8(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = xcalloc((size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    return narrow;
}

char *native_to_path(const wchar_t *text)
{
    char *path = native_to_utf8(text);
    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    return path;
}

/* C:\a becomes \\?\C:\a, and \\server\a becomes \\?\UNC\server\a. */
static wchar_t *with_long_prefix(wchar_t *full)
{
    char *path = native_to_utf8(full);
    char *prefixed =
        path[0] == '\\' ? xformat("\\\\?\\UNC%s", path + 1) : xformat("\\\\?\\%s", path);
    wchar_t *wide = native_text(prefixed);
    free(prefixed);
    free(path);
    free(full);
    return wide;
}

wchar_t *native_path(const char *path)
{
    /* A directory must leave room for an 8.3 name. */
    enum { LONGEST_PLAIN_PATH = MAX_PATH - 13 };
    wchar_t *given = native_text(path);
    DWORD room = GetFullPathNameW(given, 0, NULL, NULL);
    wchar_t *full = xcalloc(room + 1, sizeof *full);
    DWORD length = GetFullPathNameW(given, room, full, NULL);
    free(given);
    return length > LONGEST_PLAIN_PATH && full[2] != L'?' ? with_long_prefix(full) : full;
}

int native_error(void)
{
    static const struct {
        DWORD code;
        int number;
    } errors[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_INVALID_NAME, ENOENT},     {ERROR_INVALID_DRIVE, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},      {ERROR_BAD_PATHNAME, ENOENT},
        {ERROR_DIRECTORY, ENOTDIR},       {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_SHARING_VIOLATION, EBUSY}, {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_FILE_EXISTS, EEXIST},      {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},        {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
        {ERROR_BAD_EXE_FORMAT, ENOEXEC},  {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
    };
    DWORD code = GetLastError();
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].code == code)
            return errors[i].number;
    return EIO;
}

HANDLE native_open(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
    wchar_t *wide = native_path(path);
    HANDLE handle =
        CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                    disposition, flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        native_failure();
    free(wide);
    return handle;
}

FILE *native_stream(HANDLE handle, const char *mode)
{
    if (handle == INVALID_HANDLE_VALUE)
        return NULL;
    int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(handle);
        return NULL;
    }
    FILE *stream = _fdopen(descriptor, mode);
    if (!stream)
        _close(descriptor);
    return stream;
}

HANDLE native_handle(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream)); /* NOLINT(performance-no-int-to-ptr) */
}
