#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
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
    return NULL;
}

void host_thread_join(struct host_thread *thread)
{
    if (thread)
        pthread_join(thread->id, NULL);
    free(thread);
}

struct host_semaphore {
    sem_t count;
};

struct host_semaphore *host_semaphore_create(unsigned count)
{
    struct host_semaphore *semaphore = xmalloc(sizeof *semaphore);
    sem_init(&semaphore->count, 0, count);
    return semaphore;
}

void host_semaphore_destroy(struct host_semaphore *semaphore)
{
    sem_destroy(&semaphore->count);
    free(semaphore);
}

void host_semaphore_post(struct host_semaphore *semaphore)
{
    sem_post(&semaphore->count);
}

void host_semaphore_wait(struct host_semaphore *semaphore)
{
    while (sem_wait(&semaphore->count) != 0 && errno == EINTR)
        continue;
}
