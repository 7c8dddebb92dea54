#include "record/system/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/exit_status.h"
#include "record/system/clock.h"

/* A second request to stop, this long after the first, means that the output is stuck. */
#define PATIENCE (10 * SECOND)

static int queue[2] = {-1, -1};

static void enqueue(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct signal_event event = {(unsigned char)number, info->si_code == SI_KERNEL};

    (void)context;
    (void)!write(queue[1], &event, sizeof event);
    errno = saved_errno;
}

static void request_stop(int number, siginfo_t *info, void *context)
{
    static uint64_t first_request;

    if (!first_request)
        first_request = clock_now();
    else if (clock_now() - first_request > PATIENCE)
        _exit(EXIT_RECORD_FAILED);
    enqueue(number, info, context);
}

static const struct {
    int number;
    void (*handler)(int, siginfo_t *, void *); /* NULL ignores it: the write fails instead. */
} handled[] = {
    {SIGINT, request_stop}, {SIGTERM, request_stop}, {SIGHUP, request_stop}, {SIGUSR1, enqueue},
    {SIGUSR2, enqueue},     {SIGCHLD, enqueue},      {SIGPIPE, NULL},        {SIGXFSZ, NULL},
};

static struct sigaction inherited[COUNT_OF(handled)];
static sigset_t inherited_mask;

bool signals_catch(void)
{
    if (pipe2(queue, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail("cannot create a pipe: %s", strerror(errno));

    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        struct sigaction action = {.sa_handler = SIG_IGN};
        if (handled[i].handler) {
            action.sa_sigaction = handled[i].handler;
            action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
            sigfillset(&action.sa_mask);
        }
        sigaction(handled[i].number, NULL, &inherited[i]);
        bool under_nohup = handled[i].number == SIGHUP && inherited[i].sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(handled[i].number, &action, NULL);
    }

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, &inherited_mask);
    return true;
}

void signals_restore(void)
{
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaction(handled[i].number, &inherited[i], NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

int signals_fd(void)
{
    return queue[0];
}

bool signals_take(struct signal_event *event)
{
    return read(queue[0], event, sizeof *event) == sizeof *event;
}
