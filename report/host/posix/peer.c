#include "report/host/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "report/host/posix/child.h"

enum { SIGNAL_STATUS_BASE = 128, GLANCE_MILLISECONDS = 100, OPENER_PATIENCE_MILLISECONDS = 2000 };

struct host_peer {
    pid_t pid;
    int input; /* -1 for a companion. */
    FILE *output;
};

static const int counted_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
static atomic_uint stop_count, user_counts[2];
static atomic_bool came_from_terminal;

static void count_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGUSR1 || number == SIGUSR2) {
        user_counts[number == SIGUSR2]++;
        return;
    }
    came_from_terminal = info->si_code == SI_KERNEL;
    stop_count++;
}

void host_count_stops(bool on)
{
    static struct sigaction before[COUNT_OF(counted_signals)];
    const struct sigaction counting = {.sa_sigaction = count_signal,
                                       .sa_flags = SA_SIGINFO | SA_RESTART};

    for (size_t i = 0; i < COUNT_OF(counted_signals); i++) {
        if (on)
            sigaction(counted_signals[i], NULL, &before[i]);
        bool under_nohup = counted_signals[i] == SIGHUP && before[i].sa_handler == SIG_IGN;
        sigaction(counted_signals[i], on && !under_nohup ? &counting : &before[i], NULL);
    }
}

unsigned host_stop_count(void)
{
    return stop_count;
}

const char *host_take_user_signal(void)
{
    for (size_t i = 0; i < COUNT_OF(user_counts); i++) {
        if (user_counts[i]) {
            user_counts[i]--;
            return i ? "USR2" : "USR1";
        }
    }
    return NULL;
}

bool host_stop_came_from_terminal(void)
{
    return came_from_terminal;
}

/* `streams` become its descriptors 0 to 2; -1 leaves it ours. 0 on failure. */
static pid_t spawn(const char *const *arguments, const int streams[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t no_mask;
    pid_t pid;

    posix_spawnattr_init(&no_mask);
    posix_spawnattr_setflags(&no_mask, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    int error =
        posix_spawnp(&pid, arguments[0], &actions, &no_mask, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&no_mask);
    errno = error;
    return error ? 0 : pid;
}

/* A process group of its own would keep Ctrl-C away too, but could not read a password from the
 * terminal. An ignored signal stays ignored across exec, and ssh respects that. */
static pid_t spawn_carrier(const char *const *arguments, int output, int *input)
{
    struct sigaction before;
    sigset_t interrupt, mask;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    /* While it is blocked, one that comes meanwhile stays pending for us. */
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &mask);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    pid_t pid = spawn(arguments, (int[]){ends[0], output, -1});
    sigaction(SIGINT, &before, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    close(ends[0]);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    *input = ends[1];
    return pid;
}

static void destroy(struct host_peer *peer)
{
    if (peer->input >= 0)
        close(peer->input);
    if (peer->output)
        fclose(peer->output);
    free(peer);
}

struct host_peer *host_peer_start(const char *const *arguments, enum host_peer_kind kind)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;

    struct host_peer *peer = xmalloc(sizeof *peer);
    *peer = (struct host_peer){.input = -1, .output = fdopen(ends[0], "r")};
    if (peer->output)
        peer->pid = kind == HOST_PEER_CARRIER ? spawn_carrier(arguments, ends[1], &peer->input)
                                              : spawn(arguments, (int[]){-1, ends[1], -1});
    close(ends[1]);
    if (peer->pid)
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
    unsigned stops = stop_count;

    for (size_t sent = 0; sent < bytes.size;) {
        ssize_t count = write_quietly(peer->input, bytes.data + sent, bytes.size - sent);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno != EAGAIN || stop_count != stops)
            return false;
        else
            poll(&(struct pollfd){.fd = peer->input, .events = POLLOUT}, 1, GLANCE_MILLISECONDS);
    }
    return true;
}

void host_peer_interrupt(struct host_peer *peer)
{
    kill(peer->pid, SIGINT);
}

void host_peer_signal(struct host_peer *peer, const char *name)
{
    kill(peer->pid, strcmp(name, "USR1") == 0 ? SIGUSR1 : SIGUSR2);
}

static bool await(pid_t pid, unsigned milliseconds, int *status)
{
    uint64_t deadline = host_milliseconds() + milliseconds;

    while (waitpid(pid, status, WNOHANG) == 0) {
        if (host_milliseconds() >= deadline)
            return false;
        poll(NULL, 0, 2);
    }
    return true;
}

int host_peer_finish(struct host_peer *peer, unsigned patience_milliseconds)
{
    enum { TIME_TO_TIDY_UP = 2000 };
    int status = 0;

    if (peer->input >= 0)
        close(peer->input);
    peer->input = -1;
    /* SIGTERM first, so that a password prompt can turn the terminal's echo back on. */
    if (!await(peer->pid, patience_milliseconds, &status) && kill(peer->pid, SIGTERM) == 0 &&
        !await(peer->pid, TIME_TO_TIDY_UP, &status) && kill(peer->pid, SIGKILL) == 0)
        waitpid(peer->pid, &status, 0);
    destroy(peer);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status);
}

/* The opener may turn into the browser, which must not hold on to our streams. */
bool host_show_file(const char *path)
{
    const char *browser = host_environment("BROWSER");
    char *absolute = realpath(path, NULL);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC), status = 0;

    pid_t pid = absolute ? spawn((const char *[]){browser ? browser : "xdg-open", absolute, NULL},
                                 (int[]){nothing, nothing, nothing})
                         : 0;
    close(nothing);
    free(absolute);
    if (pid && await(pid, OPENER_PATIENCE_MILLISECONDS, &status) && status != 0)
        errno = ENOTSUP;
    return pid && status == 0;
}
