/* The signals that steer a run, turned into bytes on a pipe so that one poll() waits for all. */
#pragma once

#include <stdbool.h>

struct signal_event {
    unsigned char number;
    bool from_terminal; /* Then the command got it too. */
};

bool signals_catch(void);
/* In a child, before exec: the command gets the dispositions that we were given. */
void signals_restore(void);

/* Readable while a signal waits. */
int signals_fd(void);
/* False if none waits. */
bool signals_take(struct signal_event *event);
