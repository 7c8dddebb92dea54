/* Runs tools with temporary files as their standard streams. Anonymous pipes cannot be waited for
 * together, and a file never fills up. */
#include "report/host/windows/native.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/diag.h"
#include "common/memory.h"

enum { STANDARD_INPUT, STANDARD_OUTPUT, STANDARD_ERRORS, STREAMS };

struct host_child {
    struct host_tool *tool;
    HANDLE process;
    FILE *streams[STREAMS];
};

/* By the rules of Microsoft's "Parsing C command-line arguments": backslashes are literal, unless
 * a quote follows them. */
static void put_quoted(struct buffer *line, const char *argument)
{
    buffer_put_u8(line, '"');
    for (const char *at = argument; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0')
            buffer_put_u8(line, '\\');
        buffer_put_u8(line, (uint8_t)*at);
    }
    buffer_put(line, "\" ", 2);
}

/* GNU binutils get their arguments in the ANSI code page, and older ones no long paths. */
static bool any_tool_can_open(const char *path)
{
    size_t length = 0;
    while (path[length] && (unsigned char)path[length] < 0x80)
        length++;
    return !path[length] && length < MAX_PATH;
}

/* The 8.3 name. NULL if there is no such file. */
static char *short_name(const char *path)
{
    wchar_t name[MAX_PATH], *wide = native_path(path);
    DWORD length = GetShortPathNameW(wide, name, MAX_PATH);
    free(wide);
    if (length == 0 || length >= MAX_PATH)
        return NULL;
    bool has_long_prefix = name[2] == L'?' && name[5] == L':';
    return native_to_utf8(has_long_prefix ? name + 4 : name);
}

static wchar_t *command_line(const char *const *arguments)
{
    struct buffer line = {0};
    for (; *arguments; arguments++) {
        char *alias = any_tool_can_open(*arguments) ? NULL : short_name(*arguments);
        put_quoted(&line, alias ? alias : *arguments);
        free(alias);
    }
    wchar_t *wide = native_text(buffer_text(&line));
    buffer_deinit(&line);
    return wide;
}

static bool open_streams(struct host_child *child)
{
    for (int i = 0; i < STREAMS; i++) {
        child->streams[i] = host_open_temporary();
        if (!child->streams[i])
            return false;
    }
    struct span input = child->tool->input;
    return fwrite(input.data, 1, input.size, child->streams[STANDARD_INPUT]) == input.size &&
           host_seek(child->streams[STANDARD_INPUT], 0);
}

/* Only while its own program starts, so that no other holds a stream open. */
static void set_inherited(const HANDLE *streams, bool inherited)
{
    for (int i = 0; i < STREAMS; i++)
        SetHandleInformation(streams[i], HANDLE_FLAG_INHERIT, inherited ? HANDLE_FLAG_INHERIT : 0);
}

HANDLE native_spawn(const char *const *arguments, const HANDLE *streams, DWORD flags)
{
    char *program = host_find_tool(arguments[0]);
    if (!program)
        return NULL;

    STARTUPINFOW startup = {
        .cb = sizeof startup,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = streams[STANDARD_INPUT],
        .hStdOutput = streams[STANDARD_OUTPUT],
        .hStdError = streams[STANDARD_ERRORS],
    };
    PROCESS_INFORMATION started;
    wchar_t *path = native_path(program), *line = command_line(arguments);
    static SRWLOCK one_at_a_time = SRWLOCK_INIT;
    AcquireSRWLockExclusive(&one_at_a_time);
    set_inherited(streams, true);
    bool running =
        CreateProcessW(path, line, NULL, NULL, TRUE, flags, NULL, NULL, &startup, &started) ||
        native_failure();
    set_inherited(streams, false);
    ReleaseSRWLockExclusive(&one_at_a_time);
    free(program);
    free(path);
    free(line);
    if (!running)
        return NULL;
    CloseHandle(started.hThread);
    return started.hProcess;
}

static bool spawn(struct host_child *child)
{
    HANDLE streams[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        streams[i] = native_handle(child->streams[i]);
    SetEnvironmentVariableW(L"LC_ALL", L"C");
    child->process = native_spawn(child->tool->arguments, streams, 0);
    return child->process != NULL;
}

static void destroy(struct host_child *child)
{
    for (int i = 0; i < STREAMS; i++)
        if (child->streams[i])
            fclose(child->streams[i]);
    if (child->process)
        CloseHandle(child->process);
    free(child);
}

struct host_child *host_child_start(struct host_tool *tool)
{
    struct host_child *child = xcalloc(1, sizeof *child);
    child->tool = tool;
    bool running = open_streams(child) && spawn(child);
    tool->start_error = running ? 0 : errno;
    if (running)
        return child;
    destroy(child);
    return NULL;
}

static bool read_back(FILE *stream, struct buffer *text)
{
    uint64_t size;
    return host_file_size(stream, &size) && host_seek(stream, 0) &&
           fread(buffer_extend(text, (size_t)size), 1, (size_t)size, stream) == size;
}

size_t host_child_wait(struct host_child *const *children, size_t count)
{
    HANDLE processes[HOST_MOST_TOOLS] = {0};
    for (size_t i = 0; i < count; i++)
        processes[i] = children[i]->process;
    size_t ended = WaitForMultipleObjects((DWORD)count, processes, FALSE, INFINITE) - WAIT_OBJECT_0;
    if (ended >= count)
        die("cannot wait for a tool: Windows error %lu", GetLastError());

    /* A crash leaves its NTSTATUS as the exit code, and those have the top bit set. */
    struct host_child *child = children[ended];
    DWORD code;
    if (read_back(child->streams[STANDARD_OUTPUT], &child->tool->output) &&
        read_back(child->streams[STANDARD_ERRORS], &child->tool->errors) &&
        GetExitCodeProcess(child->process, &code) && code <= INT32_MAX)
        child->tool->status = (int)code;
    destroy(child);
    return ended;
}
