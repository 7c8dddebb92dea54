#include "report/host/windows/native.h"

#include <stdlib.h>

#include "common/diag.h"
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
    if (!thread->work) {
        free(thread);
        return NULL;
    }
    SubmitThreadpoolWork(thread->work);
    return thread;
}

void host_thread_join(struct host_thread *thread)
{
    if (thread) {
        WaitForThreadpoolWorkCallbacks(thread->work, FALSE);
        CloseThreadpoolWork(thread->work);
    }
    free(thread);
}

struct host_semaphore *host_semaphore_create(unsigned count)
{
    HANDLE semaphore = CreateSemaphoreW(NULL, (LONG)count, MAXLONG, NULL);
    if (!semaphore)
        die("out of memory");
    return semaphore;
}

void host_semaphore_destroy(struct host_semaphore *semaphore)
{
    CloseHandle(semaphore);
}

void host_semaphore_post(struct host_semaphore *semaphore)
{
    ReleaseSemaphore(semaphore, 1, NULL);
}

void host_semaphore_wait(struct host_semaphore *semaphore)
{
    WaitForSingleObject(semaphore, INFINITE);
}
