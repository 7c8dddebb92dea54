#include "report/device/link.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/containers/hash_index.h"
#include "common/diag.h"
#include "common/embedded.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/device/replies.h"
#include "report/host/peer.h"

enum {
    READ_SIZE = 64 << 10,
    MOST_OUTPUT_KEPT = 64 << 10,
    GLANCE_MILLISECONDS = 100,
    /* A job that the command left in the background keeps ssh from ending by itself. */
    CLOSING_MILLISECONDS = 1000,
};

extern const struct embedded_file agent_files[];

struct link {
    const char *name, *carrier;
    struct host_peer *peer; /* NULL once it is lost. */
    bool has_answered, in_call;
    unsigned stops; /* How many requests to stop are dealt with. */

    char nonce[20];
    unsigned turn;
    struct replies replies;
    struct buffer output;
};

static bool is_adb(const char *device)
{
    return strcmp(device, "adb") == 0 || text_starts_with(text_of(device), "adb:");
}

/* The name may come with a checkout, and ssh pastes it into a ProxyCommand for a shell to read. */
bool link_check_name(const char *device)
{
    const char *name = is_adb(device) && device[3] ? device + 4 : device;
    bool plain = name[0] && name[0] != '-' && !strstr(name, "@-") && !strstr(name, "/-");

    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 ||
                 strchr("@.:_-+%[]/", *at) != NULL;
    return plain || fail("'%s' is not a device: give [USER@]HOST, ssh://[USER@]HOST:PORT, adb or "
                         "adb:SERIAL, and put ssh's options in ~/.ssh/config",
                         device);
}

static struct host_peer *start_carrier(const char *device)
{
    /* Left to itself, ssh waits minutes for a device that is off, and hours for one that died. */
    const char *const *ssh = WORD_LIST("ssh", "-T", "-o", "ConnectTimeout=30", "-o",
                                       "ServerAliveInterval=10", "--", device, "sh");
    const char *const *any_adb = WORD_LIST("adb", "shell", "-T", "sh");

    if (is_adb(device) && device[3])
        return host_peer_start(WORD_LIST("adb", "-s", device + 4, "shell", "-T", "sh"),
                               HOST_PEER_CARRIER);
    return host_peer_start(is_adb(device) ? any_adb : ssh, HOST_PEER_CARRIER);
}

static int finish(struct link *link, unsigned patience)
{
    int status = link->peer ? host_peer_finish(link->peer, patience) : 0;

    link->peer = NULL;
    link->in_call = false;
    return status;
}

void link_drop(struct link *link)
{
    finish(link, 0);
}

/* The carrier shares our standard error, so it has given the cause there. */
static bool lose(struct link *link)
{
    int status = finish(link, CLOSING_MILLISECONDS);

    if (link->has_answered)
        return fail("lost the link to %s: %s ended with status %d", link->name, link->carrier,
                    status);
    return fail("cannot reach a shell on %s: %s ended with status %d; see that `%s %s` works",
                link->name, link->carrier, status, link->carrier,
                is_adb(link->name) ? "shell" : link->name);
}

void link_forget_stops(struct link *link)
{
    link->stops = host_stop_count();
}

static bool obey_stop(struct link *link)
{
    if (host_stop_count() == link->stops)
        return false;
    link_drop(link);
    (void)fail("interrupted; closed the link to %s", link->name);
    return true;
}

bool link_send(struct link *link, struct span bytes)
{
    if (!link->peer)
        return false;
    return host_peer_send(link->peer, bytes) || (!obey_stop(link) && lose(link));
}

static void put_quoted(struct buffer *line, const char *word)
{
    buffer_put(line, " '", 2);
    for (; *word; word++)
        if (*word == '\'')
            buffer_format(line, "'\\''");
        else
            buffer_put_u8(line, (uint8_t)*word);
    buffer_put_u8(line, '\'');
}

static bool receive(struct link *link)
{
    uint8_t bytes[READ_SIZE];
    ptrdiff_t count = host_read(host_peer_output(link->peer), bytes, sizeof bytes);

    if (count <= 0)
        return lose(link);
    replies_add(&link->replies, (struct span){bytes, (size_t)count});
    return true;
}

bool link_read(struct link *link, unsigned milliseconds, struct span *bytes)
{
    for (bool waited = false; link->in_call; waited = true) {
        switch (replies_take(&link->replies, bytes)) {
        case REPLIES_OUTPUT:
            return true;
        case REPLIES_END:
            link->in_call = false;
            link->has_answered = true;
            break;
        case REPLIES_GARBLED:
            link_drop(link);
            return fail("the shell of %s gave a garbled reply", link->name);
        case REPLIES_NEED_MORE:
            if (waited || !host_wait_readable(host_peer_output(link->peer), milliseconds))
                return true;
            receive(link);
        }
    }
    return false;
}

bool link_await(struct link *link, struct span *bytes)
{
    while (link->in_call && !obey_stop(link) && link_read(link, GLANCE_MILLISECONDS, bytes))
        if (bytes->size)
            return true;
    return false;
}

static bool await_ready(struct link *link)
{
    struct span bytes;

    if (!link_await(link, &bytes))
        return false;
    /* Output may follow the one byte at once. */
    link->replies.taken -= bytes.size - 1;
    return true;
}

bool link_begin(struct link *link, const char *const *words, unsigned flags)
{
    struct buffer line = {0};
    char mark[sizeof link->replies.mark];

    snprintf(mark, sizeof mark, "%s:%u:", link->nonce, ++link->turn);
    replies_expect(&link->replies, mark);
    buffer_format(&line, "turn=%u;", link->turn);
    for (; *words; words++)
        put_quoted(&line, *words);
    buffer_format(&line, "%s; reply $?\n", flags & LINK_SHOWS_ERRORS ? "" : " 2>&1");

    link->output.size = 0;
    link->in_call = link_send(link, buffer_span(&line));
    buffer_deinit(&line);
    return link->in_call && (!(flags & LINK_TAKES_INPUT) || await_ready(link));
}

int link_end(struct link *link)
{
    for (struct span bytes; link_await(link, &bytes);)
        buffer_put(&link->output, bytes.data,
                   MIN(bytes.size, MOST_OUTPUT_KEPT - link->output.size));
    return link->peer ? link->replies.status : -1;
}

bool link_call(struct link *link, const char *const *words)
{
    return link_begin(link, words, 0) && link_end(link) == 0;
}

const char *link_output(struct link *link)
{
    return buffer_text(&link->output);
}

const char *link_cause(struct link *link)
{
    char *line = buffer_text(&link->output);

    line[strcspn(line, "\n")] = '\0';
    for (char *colon; (colon = strstr(line, ": "));)
        line = colon + 2;
    return *line ? line : "it failed without a message";
}

/* What a login script prints comes before the first reply, and is dropped with its output. */
static bool start_agent(struct link *link)
{
    snprintf(link->nonce, sizeof link->nonce, "%08" PRIx32 "%08" PRIx32,
             hash_pair(host_milliseconds(), 1), hash_pair((uintptr_t)link, 2));
    char *script = xformat("nonce=%s\n%s", link->nonce, (const char *)agent_files[0].bytes);
    bool started = link_send(link, text_of(script)) && link_call(link, WORD_LIST("true"));
    free(script);
    return started;
}

struct link *link_open(const char *device)
{
    struct link *link = xmalloc(sizeof *link);

    *link = (struct link){
        .name = device,
        .carrier = is_adb(device) ? "adb" : "ssh",
        .stops = host_stop_count(),
    };
    link->peer = start_carrier(device);
    if (link->peer ? start_agent(link)
                   : fail("cannot run %s to reach %s: %s; install it, or put it on PATH",
                          link->carrier, device, strerror(errno)))
        return link;
    link_close(link);
    return NULL;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    finish(link, CLOSING_MILLISECONDS);
    replies_deinit(&link->replies);
    buffer_deinit(&link->output);
    free(link);
}

bool link_is_up(const struct link *link)
{
    return link->peer != NULL;
}

const char *link_name(const struct link *link)
{
    return link->name;
}

bool link_sends_bytes(const struct link *link)
{
    return !link->replies.in_text_mode;
}
