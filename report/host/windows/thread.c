#include "report/host/windows/native.h"

#include <stdlib.h>

#include "common/memory.h"

struct host_thread {
    PTP_WORK work;
    void (*run)(void *context);
    void *context;
};

static void CALLBACK enter(PTP_CALLBACK_INSTANCE instance, void *argument, PTP_WORK work)
{
    (void)instance, (void)work;
    const struct host_thread *thread = argument;
    thread->run(thread->context);
}

struct host_thread *host_thread_start(void (*run)(void *context), void *context)
{
    struct host_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct host_thread){CreateThreadpoolWork(enter, thread, NULL), run, context};
    if (thread->work)
        SubmitThreadpoolWork(thread->work);
    else
        run(context);
    return thread;
}

void host_thread_join(struct host_thread *thread)
{
    if (thread && thread->work) {
        WaitForThreadpoolWorkCallbacks(thread->work, FALSE);
        CloseThreadpoolWork(thread->work);
    }
    free(thread);
}
