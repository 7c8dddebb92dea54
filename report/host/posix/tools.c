/* Runs tools through pipes, all served by one poll loop so that no full pipe can stall another. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/containers/vec.h"
#include "common/diag.h"
#include "report/host/system.h"

/* The standard streams, by their descriptors. */
enum { STREAMS = 3 };

struct child {
    struct host_tool *tool; /* NULL while the slot is free. */
    pid_t pid;
    struct pollfd *pipes; /* Our ends, one for each stream. -1 once closed, which poll skips. */
    size_t input_sent;
};

static char **c_locale_environment(void)
{
    static char c_locale[] = "LC_ALL=C";
    VEC(char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "LC_ALL=", strlen("LC_ALL=")) != 0)
            vec_push(&variables, *variable);
    vec_push(&variables, c_locale);
    vec_push(&variables, NULL);
    return variables.items;
}

static void close_pipe(struct pollfd *end)
{
    if (end->fd >= 0)
        close(end->fd);
    end->fd = -1;
}

/* Returns an errno. */
static int start(struct child *child, char **environment)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int their_ends[STREAMS], opened = 0, error = 0;
    for (; opened < STREAMS; opened++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0) {
            error = errno;
            break;
        }
        bool we_write = opened == STDIN_FILENO;
        child->pipes[opened] = (struct pollfd){ends[we_write], we_write ? POLLOUT : POLLIN, 0};
        their_ends[opened] = ends[!we_write];
        fcntl(ends[we_write], F_SETFL, O_NONBLOCK);
        posix_spawn_file_actions_adddup2(&actions, their_ends[opened], opened);
    }

    char *const *arguments = (char *const *)child->tool->arguments;
    if (!error)
        error = posix_spawnp(&child->pid, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    for (int stream = 0; stream < opened; stream++) {
        close(their_ends[stream]);
        if (error)
            close_pipe(&child->pipes[stream]);
    }
    return error;
}

/* These two return whether the pipe is still of use. */

static bool send_input(struct child *child, int descriptor)
{
    struct span input = child->tool->input;
    if (child->input_sent == input.size)
        return false;
    /* A tool that stops reading must not end us. */
    void (*handler)(int) = signal(SIGPIPE, SIG_IGN);
    ssize_t count =
        write(descriptor, input.data + child->input_sent, input.size - child->input_sent);
    signal(SIGPIPE, handler);
    if (count < 0)
        return errno == EAGAIN || errno == EINTR;
    child->input_sent += (size_t)count;
    return true;
}

static bool receive(struct buffer *text, int descriptor)
{
    uint8_t bytes[64 * 1024];
    ssize_t count = read(descriptor, bytes, sizeof bytes);
    if (count <= 0)
        return count < 0 && (errno == EAGAIN || errno == EINTR);
    buffer_put(text, bytes, (size_t)count);
    return true;
}

/* Returns whether any pipe is still open. */
static bool serve(struct child *child)
{
    struct buffer *texts[STREAMS] = {NULL, &child->tool->output, &child->tool->errors};
    bool any_open = false;
    for (int stream = 0; stream < STREAMS; stream++) {
        struct pollfd *end = &child->pipes[stream];
        if (end->revents &&
            !(texts[stream] ? receive(texts[stream], end->fd) : send_input(child, end->fd)))
            close_pipe(end);
        any_open |= end->fd >= 0;
    }
    return any_open;
}

static void collect(struct child *child)
{
    int status;
    pid_t ended;
    do
        ended = waitpid(child->pid, &status, 0);
    while (ended < 0 && errno == EINTR);
    if (ended > 0 && WIFEXITED(status))
        child->tool->status = WEXITSTATUS(status);
    host_normalize_lines(&child->tool->output);
    host_normalize_lines(&child->tool->errors);
}

void host_run_tools(struct host_tool *tools, size_t count,
                    void (*finished)(void *context, size_t index), void *context)
{
    size_t slots = host_cpu_count();
    slots = MIN(slots, HOST_MOST_TOOLS);
    struct child children[HOST_MOST_TOOLS] = {0};
    struct pollfd pipes[HOST_MOST_TOOLS * STREAMS];
    for (size_t i = 0; i < COUNT_OF(pipes); i++)
        pipes[i] = (struct pollfd){.fd = -1};
    char **environment = c_locale_environment();

    for (size_t started = 0, ended = 0; ended < count;) {
        for (size_t slot = 0; slot < slots; slot++) {
            struct child *child = &children[slot];
            while (child->tool ? !serve(child) : started < count) {
                if (!child->tool) {
                    *child = (struct child){&tools[started++], .pipes = &pipes[slot * STREAMS]};
                    child->tool->status = -1;
                    child->tool->start_error = start(child, environment);
                    continue;
                }
                if (!child->tool->start_error)
                    collect(child);
                if (finished)
                    finished(context, (size_t)(child->tool - tools));
                child->tool = NULL;
                ended++;
            }
        }
        if (ended < count && poll(pipes, slots * STREAMS, -1) < 0 && errno != EINTR)
            die("cannot wait for %s: %s", tools->arguments[0], strerror(errno));
    }
    free(environment);
}
