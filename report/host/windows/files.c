#include "report/host/windows/native.h"

#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"
#include "report/host/overwrite.h"

FILE *host_open(const char *path, const char *mode)
{
    bool writing = mode[0] == 'w';
    HANDLE handle = writing ? native_open(path, GENERIC_WRITE, CREATE_ALWAYS, 0)
                            : native_open(path, GENERIC_READ, OPEN_EXISTING, 0);
    BY_HANDLE_FILE_INFORMATION file;
    if (handle != INVALID_HANDLE_VALUE && GetFileInformationByHandle(handle, &file) &&
        (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)) {
        CloseHandle(handle);
        errno = EISDIR;
        return NULL;
    }
    if (!writing)
        overwrite_note_input(path);
    return native_stream(handle, writing ? "wb" : "rb");
}

/* Not through tmpfile, which wants to write to the root of the drive. */
char *host_create_temporary(void)
{
    wchar_t folder[MAX_PATH + 1], name[MAX_PATH];
    if (!GetTempPathW(COUNT_OF(folder), folder) || !GetTempFileNameW(folder, L"thp", 0, name)) {
        native_failure();
        return NULL;
    }
    return native_to_path(name);
}

FILE *host_open_temporary(void)
{
    char *path = host_create_temporary();
    if (!path)
        return NULL;
    HANDLE handle = native_open(path, GENERIC_READ | GENERIC_WRITE, CREATE_ALWAYS,
                                FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    free(path);
    return native_stream(handle, "w+b");
}

/* It has the rights of its folder, which in a user's profile are private. */
void host_make_private(FILE *file)
{
    (void)file;
}

void host_touch(const char *path)
{
    HANDLE handle = native_open(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0);
    FILETIME now;

    if (handle == INVALID_HANDLE_VALUE)
        return;
    GetSystemTimeAsFileTime(&now);
    SetFileTime(handle, NULL, NULL, &now);
    CloseHandle(handle);
}

void host_remove(const char *path)
{
    wchar_t *wide = native_path(path);
    DeleteFileW(wide);
    free(wide);
}

bool host_rename(const char *path, const char *new_path)
{
    wchar_t *from = native_path(path), *to = native_path(new_path);
    bool moved = MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING) || native_failure();
    free(from);
    free(to);
    return moved;
}

bool host_file_size(FILE *file, uint64_t *size)
{
    LARGE_INTEGER length;
    if (GetFileType(native_handle(file)) != FILE_TYPE_DISK) {
        errno = ESPIPE;
        return false;
    }
    if (!GetFileSizeEx(native_handle(file), &length))
        return native_failure();
    *size = (uint64_t)length.QuadPart;
    return true;
}

bool host_is_pipe(FILE *file)
{
    return GetFileType(native_handle(file)) == FILE_TYPE_PIPE;
}

bool host_seek(FILE *file, uint64_t offset)
{
    return _fseeki64(file, (int64_t)offset, SEEK_SET) == 0;
}

static ptrdiff_t read_some(FILE *file, void *bytes, size_t size, OVERLAPPED *place)
{
    enum { LARGEST_READ = 1 << 30 };
    DWORD count;
    if (ReadFile(native_handle(file), bytes, (DWORD)MIN(size, LARGEST_READ), &count, place))
        return (ptrdiff_t)count;
    /* That is how a pipe ends, and a file that is read at a place. */
    if (GetLastError() == ERROR_BROKEN_PIPE || GetLastError() == ERROR_HANDLE_EOF)
        return 0;
    native_failure();
    return -1;
}

ptrdiff_t host_read(FILE *file, void *bytes, size_t size)
{
    return read_some(file, bytes, size, NULL);
}

ptrdiff_t host_read_at(FILE *file, uint64_t offset, void *bytes, size_t size)
{
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    return read_some(file, bytes, size, &place);
}

/* The peek fails for what is no pipe, and for a pipe at its end: neither makes a read wait. */
bool host_wait_readable(FILE *file, unsigned milliseconds)
{
    uint64_t deadline = host_milliseconds() + milliseconds;
    DWORD waiting;

    while (PeekNamedPipe(native_handle(file), NULL, 0, NULL, &waiting, NULL) && !waiting) {
        if (host_milliseconds() >= deadline)
            return false;
        Sleep(1);
    }
    return true;
}

int host_write_error(void)
{
    if (_doserrno == ERROR_NO_DATA || _doserrno == ERROR_BROKEN_PIPE ||
        _doserrno == ERROR_PIPE_NOT_CONNECTED)
        exit(EXIT_FAILURE);
    return errno;
}

static bool map_stream(FILE *file, struct span *bytes)
{
    uint64_t size;
    if (!host_file_size(file, &size))
        return false;
    /* Nothing cannot be mapped. */
    const void *data = "";
    if (size) {
        HANDLE mapping = CreateFileMappingW(native_handle(file), NULL, PAGE_READONLY, 0, 0, NULL);
        if (!mapping)
            return native_failure();
        data = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, (size_t)size);
        CloseHandle(mapping);
    }
    *bytes = (struct span){data, data ? (size_t)size : 0};
    return data || native_failure();
}

bool host_map(const char *path, struct span *bytes)
{
    FILE *file = host_open(path, "r");
    if (!file)
        return false;
    bool mapped = map_stream(file, bytes);
    fclose(file);
    return mapped;
}

void host_unmap(struct span bytes)
{
    if (bytes.size)
        UnmapViewOfFile(bytes.data);
}
