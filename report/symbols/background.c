#include "report/symbols/background.h"

void background_start(struct background *background, void (*work)(void *context), void *context)
{
    (void)background;
    work(context);
}

void background_wait(struct background *background)
{
    (void)background;
}
