#include "report/host/windows/native.h"

#include <shellapi.h>
#include <stdlib.h>

#include "common/memory.h"
#include "report/host/peer.h"

/* An anonymous pipe can only be polled, so it must hold what comes between two looks. */
enum { PIPE_SIZE = 1 << 20 };

struct host_peer {
    HANDLE process;
    HANDLE input; /* NULL for a companion. */
    FILE *output;
};

static volatile LONG stop_count;

static BOOL WINAPI count_stop(DWORD event)
{
    (void)event;
    InterlockedIncrement(&stop_count);
    return TRUE;
}

void host_count_stops(bool on)
{
    SetConsoleCtrlHandler(count_stop, on);
}

unsigned host_stop_count(void)
{
    return (unsigned)stop_count;
}

const char *host_take_user_signal(void)
{
    return NULL;
}

bool host_stop_came_from_terminal(void)
{
    return true;
}

static void close_if_open(HANDLE handle)
{
    if (handle)
        CloseHandle(handle);
}

static void destroy(struct host_peer *peer)
{
    close_if_open(peer->process);
    close_if_open(peer->input);
    if (peer->output)
        fclose(peer->output);
    free(peer);
}

static bool make_pipe(HANDLE *reading, HANDLE *writing)
{
    return CreatePipe(reading, writing, NULL, PIPE_SIZE) || native_failure();
}

/* A new process group ignores Ctrl-C, and still has the console for a password. */
struct host_peer *host_peer_start(const char *const *arguments, enum host_peer_kind kind)
{
    struct host_peer *peer = xcalloc(1, sizeof *peer);
    HANDLE their_input = NULL, their_output = NULL, our_end;
    bool carries = kind == HOST_PEER_CARRIER;

    if (make_pipe(&our_end, &their_output) && (peer->output = native_stream(our_end, "rb")) &&
        (!carries || make_pipe(&their_input, &peer->input))) {
        HANDLE streams[] = {carries ? their_input : native_handle(stdin), their_output,
                            native_handle(stderr)};
        peer->process = native_spawn(arguments, streams, carries ? CREATE_NEW_PROCESS_GROUP : 0);
    }
    close_if_open(their_input);
    close_if_open(their_output);
    if (peer->process)
        return peer;
    destroy(peer);
    return NULL;
}

FILE *host_peer_output(const struct host_peer *peer)
{
    return peer->output;
}

bool host_peer_send(struct host_peer *peer, struct span bytes)
{
    DWORD count;

    for (size_t sent = 0; sent < bytes.size; sent += count)
        if (!WriteFile(peer->input, bytes.data + sent, (DWORD)MIN(bytes.size - sent, PIPE_SIZE),
                       &count, NULL))
            return native_failure();
    return true;
}

/* Ctrl-C cannot be aimed at one process of a group. */
void host_peer_interrupt(struct host_peer *peer)
{
    TerminateProcess(peer->process, EXIT_FAILURE);
}

void host_peer_signal(struct host_peer *peer, const char *name)
{
    (void)peer, (void)name;
}

int host_peer_finish(struct host_peer *peer, unsigned patience_milliseconds)
{
    DWORD status = EXIT_FAILURE;

    close_if_open(peer->input);
    peer->input = NULL;
    if (WaitForSingleObject(peer->process, patience_milliseconds) == WAIT_OBJECT_0)
        GetExitCodeProcess(peer->process, &status);
    else
        TerminateProcess(peer->process, status);
    destroy(peer);
    return (int)status;
}

bool host_show_file(const char *path)
{
    /* ShellExecute's results up to this one are errors. */
    enum { LAST_ERROR = 32 };
    wchar_t *wide = native_path(path);
    bool shown =
        (INT_PTR)ShellExecuteW(NULL, L"open", wide, NULL, NULL, SW_SHOWNORMAL) > LAST_ERROR ||
        native_failure();
    free(wide);
    return shown;
}
