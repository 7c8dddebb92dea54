/* One connection to a shell on a device, through the user's own ssh or adb. Everything goes through
 * it, a call at a time, so a password is asked for once on any system. The calls are the functions
 * of agent.sh, or the device's commands.
 *
 * A link that is lost says so once, and from then on each call fails in silence. The user's request
 * to stop (see host_count_stops) drops it too, wherever it waits without a time limit. */
#pragma once

#include "common/buffer.h"

/* Whether `device` is [USER@]HOST, adb or adb:SERIAL, and cannot be taken for an option. */
bool link_check_name(const char *device);

/* `device` has been checked, and outlives the link. */
struct link *link_open(const char *device);
/* Takes NULL. */
void link_close(struct link *link);
/* Gives up on it, in silence. The device then ends what was running. */
void link_drop(struct link *link);
/* The requests to stop so far were meant for something else. */
void link_forget_stops(struct link *link);
bool link_is_up(const struct link *link);
const char *link_name(const struct link *link);
/* False if only text can be sent, as to adb on Windows. Any bytes can be received. */
bool link_sends_bytes(const struct link *link);

/* A whole call: whether it succeeded. Its words arrive exactly as they are. */
bool link_call(struct link *link, const char *const *words);
/* What the last call printed, errors too. */
const char *link_output(struct link *link);
/* Why it failed, without the command's name and object: "No space left on device". */
const char *link_cause(struct link *link);

/* The steps of a call that streams. */

enum {
    LINK_TAKES_INPUT = 1 << 0,  /* Wait until it is ready for link_send(). */
    LINK_SHOWS_ERRORS = 1 << 1, /* They go to our standard error, not into its output. */
};

bool link_begin(struct link *link, const char *const *words, unsigned flags);
bool link_send(struct link *link, struct span bytes);
/* The next of its output, which lasts until the next read. Empty if none came in that time. False
 * at its end, or once the link is lost. */
bool link_read(struct link *link, unsigned milliseconds, struct span *bytes);
/* The same, but it waits for some. */
bool link_await(struct link *link, struct span *bytes);
/* Takes the rest for link_output(), and returns the call's status, or -1 if the link is lost. */
int link_end(struct link *link);
