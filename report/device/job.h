/* A command whose output we read as it comes, on a device or on this machine. Its errors go to our
 * standard error. Each request to stop (see host_count_stops) is passed on to it; one that comes
 * some seconds after the first gives up on a device. SIGUSR1 and SIGUSR2 are passed on too. */
#pragma once

#include "report/device/link.h"

struct job {
    struct link *link;      /* NULL on this machine, */
    struct host_peer *peer; /* where this runs it instead. */
    uint8_t *received;      /* From the peer. */
    struct span unread;
    unsigned stops;
    uint64_t start_time, first_stop_time;
    bool has_written, has_ended;
};

/* `link` may be NULL, and the job then has our standard input. Else `input` is a device's path. */
bool job_start(struct job *job, struct link *link, const char *const *words, const char *input);
/* Whether there is output to read. It waits for a moment only, and may set `has_ended`. */
bool job_wait(struct job *job);
/* 0 if job_wait() finds none. */
size_t job_read(struct job *job, void *bytes, size_t size);
/* Asks it to end. Go on reading until it has. */
void job_interrupt(struct job *job);
/* Its status, or -1 if the link was lost. */
int job_finish(struct job *job);
