#include <pthread.h>
#include <stdlib.h>

#include "common/memory.h"
#include "report/host/host.h"

struct host_thread {
    pthread_t id;
    void (*run)(void *context);
    void *context;
};

static void *enter(void *argument)
{
    const struct host_thread *thread = argument;
    thread->run(thread->context);
    return NULL;
}

struct host_thread *host_thread_start(void (*run)(void *context), void *context)
{
    struct host_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct host_thread){.run = run, .context = context};
    if (pthread_create(&thread->id, NULL, enter, thread) == 0)
        return thread;
    free(thread);
    run(context);
    return NULL;
}

void host_thread_join(struct host_thread *thread)
{
    if (thread)
        pthread_join(thread->id, NULL);
    free(thread);
}
