/* A program that runs beside this one and is talked to while it runs, such as ssh; and the user's
 * requests to stop. The conventions are host.h's. */
#pragma once

#include "report/host/host.h"

enum host_peer_kind {
    /* It shares our standard input, and Ctrl-C reaches it. */
    HOST_PEER_COMPANION,
    /* Its input is what we send. It ignores Ctrl-C, yet can still ask for a password. */
    HOST_PEER_CARRIER,
};

/* `arguments` ends with NULL, and no shell sees them. The peer shares our standard error. */
struct host_peer *host_peer_start(const char *const *arguments, enum host_peer_kind kind);
/* For host_wait_readable() and host_read(). It stays the peer's. */
FILE *host_peer_output(const struct host_peer *peer);
/* False if the peer has stopped reading, or a request to stop came while it was slow to. */
bool host_peer_send(struct host_peer *peer, struct span bytes);
/* As Ctrl-C would, for a companion alone. */
void host_peer_interrupt(struct host_peer *peer);
/* Likewise, for a name from host_take_user_signal(). */
void host_peer_signal(struct host_peer *peer, const char *name);
/* Closes its input, waits that long for it to end, then ends it, and releases it. Returns its
 * status as a shell gives it. */
int host_peer_finish(struct host_peer *peer, unsigned patience_milliseconds);

/* While this is on, Ctrl-C and its like are counted and do not end the program. */
void host_count_stops(bool on);
unsigned host_stop_count(void);
/* Meanwhile SIGUSR1 and SIGUSR2 are held too. "USR1" or "USR2" for each that came, then NULL. */
const char *host_take_user_signal(void);
/* Of the last stop. A companion has then had it too. */
bool host_stop_came_from_terminal(void);

/* Has the desktop show a file, and does not wait for the user to close it. */
bool host_show_file(const char *path);
