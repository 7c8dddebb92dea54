#include "record/system/threads.h"

#include <signal.h>
#include <string.h>

#include "common/diag.h"

enum { STACK_SIZE = 256 << 10 };

bool thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
    pthread_attr_t attributes;
    sigset_t blocked, before;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* A truncated binary raises it in whichever thread reads. */
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(thread, &attributes, work, context);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error || fail("cannot start a thread: %s; see `ulimit -u`", strerror(error));
}
