/* Runs tools through pipes, all served by one poll loop so that no full pipe can stall another. */
#include "report/host/posix/child.h"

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
#include "common/memory.h"
#include "report/host/system.h"

/* The standard streams, by their descriptors. */
enum { STREAMS = 3 };

struct host_child {
    struct host_tool *tool;
    pid_t pid;
    struct pollfd pipes[STREAMS]; /* Our ends. -1 once closed, which poll skips. */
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
static int spawn(struct host_child *child)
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
    char **environment = c_locale_environment();
    if (!error)
        error = posix_spawnp(&child->pid, arguments[0], &actions, NULL, arguments, environment);
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    for (int stream = 0; stream < opened; stream++) {
        close(their_ends[stream]);
        if (error)
            close_pipe(&child->pipes[stream]);
    }
    return error;
}

struct host_child *host_child_start(struct host_tool *tool)
{
    struct host_child *child = xcalloc(1, sizeof *child);
    child->tool = tool;
    tool->start_error = spawn(child);
    if (!tool->start_error)
        return child;
    free(child);
    return NULL;
}

/* To ignore SIGPIPE would affect other threads. */
ssize_t write_quietly(int descriptor, const void *bytes, size_t size)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    ssize_t count = write(descriptor, bytes, size);
    int error = errno;
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return count;
}

/* These two return whether the pipe is still of use. */

static bool send_input(struct host_child *child, int descriptor)
{
    struct span input = child->tool->input;
    if (child->input_sent == input.size)
        return false;
    ssize_t count =
        write_quietly(descriptor, input.data + child->input_sent, input.size - child->input_sent);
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
static bool serve(struct host_child *child)
{
    struct pollfd *input = &child->pipes[STDIN_FILENO], *output = &child->pipes[STDOUT_FILENO],
                  *errors = &child->pipes[STDERR_FILENO];
    if (input->revents && !send_input(child, input->fd))
        close_pipe(input);
    if (output->revents && !receive(&child->tool->output, output->fd))
        close_pipe(output);
    if (errors->revents && !receive(&child->tool->errors, errors->fd))
        close_pipe(errors);
    return input->fd >= 0 || output->fd >= 0 || errors->fd >= 0;
}

static void reap(const struct host_child *child)
{
    int status;
    pid_t ended;
    do
        ended = waitpid(child->pid, &status, 0);
    while (ended < 0 && errno == EINTR);
    if (ended > 0 && WIFEXITED(status))
        child->tool->status = WEXITSTATUS(status);
}

size_t host_child_wait(struct host_child *const *children, size_t count)
{
    for (;;) {
        struct pollfd pipes[HOST_MOST_TOOLS][STREAMS];
        for (size_t i = 0; i < count; i++)
            memcpy(pipes[i], children[i]->pipes, sizeof pipes[i]);
        if (poll(*pipes, count * STREAMS, -1) < 0 && errno != EINTR)
            die("cannot wait for a tool: %s", strerror(errno));
        for (size_t i = 0; i < count; i++) {
            memcpy(children[i]->pipes, pipes[i], sizeof pipes[i]);
            if (!serve(children[i])) {
                reap(children[i]);
                free(children[i]);
                return i;
            }
        }
    }
}
