/* This process and its console. */
#include "report/host/windows/native.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>
#include <string.h>

#include "common/containers/vec.h"
#include "common/memory.h"

/* These last as long as the process. */
static VEC(char *) arguments, typed_arguments, environment;
static UINT console_code_page;

/* The console is the shell's too, and outlives us. */
static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

char **host_init(char **argv)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (console_code_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);

    wchar_t *variables = GetEnvironmentStringsW();
    for (const wchar_t *at = variables; at && *at; at += wcslen(at) + 1)
        vec_push(&environment, native_to_path(at));
    FreeEnvironmentStringsW(variables);

    /* `argv` is in the ANSI code page, which has lost most characters. */
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    if (!words)
        return argv;
    for (int i = 0; i < count; i++) {
        vec_push(&arguments, native_to_path(words[i]));
        vec_push(&typed_arguments, native_to_utf8(words[i]));
    }
    vec_push(&arguments, NULL);
    LocalFree(words);
    return arguments.items;
}

const char *host_as_typed(const char *argument)
{
    for (size_t i = 0; i < typed_arguments.count; i++) {
        uintptr_t offset = (uintptr_t)argument - (uintptr_t)arguments.items[i];
        if (offset < strlen(arguments.items[i]))
            return typed_arguments.items[i] + offset;
    }
    return argument;
}

char *host_program_path(void)
{
    wchar_t *wide = xcalloc(NATIVE_LONGEST_PATH, sizeof *wide);
    char *path = GetModuleFileNameW(NULL, wide, NATIVE_LONGEST_PATH) ? native_to_path(wide) : NULL;
    free(wide);
    return path;
}

const char *host_environment(const char *name)
{
    size_t length = strlen(name);
    vec_for_each (char *, variable, &environment)
        if (_strnicmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return (*variable)[length + 1] ? *variable + length + 1 : NULL;
    return NULL;
}

char *host_user_cache(void)
{
    const char *folder = host_environment("LOCALAPPDATA");
    return folder ? xstrdup(folder) : NULL;
}

/* Large pages need a privilege that users lack. */
void host_prepare_for_large_job(void)
{
}

uint64_t host_milliseconds(void)
{
    return GetTickCount64();
}

unsigned host_cpu_count(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwNumberOfProcessors;
}

unsigned host_terminal_columns(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(native_handle(stream), &screen))
        return 0;
    return (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1);
}

unsigned host_terminal_rows(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(native_handle(stream), &screen))
        return 0;
    return (unsigned)(screen.srWindow.Bottom - screen.srWindow.Top + 1);
}

bool host_terminal_has_escapes(FILE *stream)
{
    HANDLE console = native_handle(stream);
    DWORD mode;
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}
