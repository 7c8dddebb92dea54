#include "report/symbols/background.h"

#include "report/host/host.h"

static void run(void *context)
{
    struct background *background = context;
    background->work(background->context);
    atomic_store(&background->busy, false);
}

void background_start(struct background *background, void (*work)(void *context), void *context)
{
    background_wait(background);
    background->work = work;
    background->context = context;
    atomic_store(&background->busy, true);
    background->thread = host_thread_start(run, background);
    if (!background->thread)
        run(background);
}

void background_wait(struct background *background)
{
    host_thread_join(background->thread);
    background->thread = NULL;
}
