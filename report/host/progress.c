#include "report/host/progress.h"

#include "common/diag.h"
#include "report/host/host.h"

enum { QUIET_MILLISECONDS = 1000, REFRESH_MILLISECONDS = 100 };

static bool enabled, visible;
static uint64_t next_refresh;

void progress_enable(void)
{
    enabled = host_terminal_has_escapes(stderr);
    next_refresh = host_milliseconds() + QUIET_MILLISECONDS;
    diag_before_each_message(progress_clear);
}

void progress_show(const char *activity, double done)
{
    if (!enabled || host_milliseconds() < next_refresh)
        return;
    next_refresh = host_milliseconds() + REFRESH_MILLISECONDS;
    visible = true;
    if (done < 0)
        fprintf(stderr, "\r\033[K%s...", activity);
    else
        fprintf(stderr, "\r\033[K%s: %.0f%%", activity, 100 * done);
}

void progress_clear(void)
{
    if (visible)
        fputs("\r\033[K", stderr);
    visible = false;
}
