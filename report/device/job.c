#include "report/device/job.h"

#include <errno.h>
#include <limits.h>

#include "common/containers/vec.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/peer.h"

enum { GLANCE_MILLISECONDS = 100, PATIENCE_MILLISECONDS = 3000, READ_SIZE = 64 << 10 };

bool job_start(struct job *job, struct link *link, const char *const *words, const char *input)
{
    *job =
        (struct job){.link = link, .stops = host_stop_count(), .start_time = host_milliseconds()};
    if (!link) {
        job->peer = host_peer_start(words, HOST_PEER_COMPANION);
        if (!job->peer)
            return fail("cannot run %s: %s", words[0], strerror(errno));
        job->received = xmalloc(READ_SIZE);
        return true;
    }

    VEC(const char *) call = {0};
    vec_push(&call, "run");
    vec_push(&call, input);
    do
        vec_push(&call, *words);
    while (*words++);
    bool started = link_begin(link, call.items, LINK_TAKES_INPUT | LINK_SHOWS_ERRORS);
    vec_deinit(&call);
    return started;
}

void job_interrupt(struct job *job)
{
    if (job->link)
        link_send(job->link, text_of("# INT\n"));
    else
        host_peer_interrupt(job->peer);
}

static void obey_stop(struct job *job)
{
    uint64_t now = host_milliseconds();

    job->stops = host_stop_count();
    if (!job->first_stop_time)
        job->first_stop_time = now;
    if (job->link && now - job->first_stop_time > PATIENCE_MILLISECONDS) {
        warn("not waiting any longer for %s", link_name(job->link));
        link_drop(job->link);
    } else if (job->link || !host_stop_came_from_terminal()) {
        job_interrupt(job);
    }
}

/* They would kill a program that has not yet set its handlers, so they wait for a sign of life. */
static void pass_on_user_signals(struct job *job)
{
    if (!job->has_written && host_milliseconds() - job->start_time < PATIENCE_MILLISECONDS)
        return;
    for (const char *name; (name = host_take_user_signal());) {
        char *line = xformat("# %s\n", name);
        if (job->link)
            link_send(job->link, text_of(line));
        else
            host_peer_signal(job->peer, name);
        free(line);
    }
}

static bool read_peer(struct job *job)
{
    FILE *output = host_peer_output(job->peer);

    if (!host_wait_readable(output, GLANCE_MILLISECONDS))
        return true;
    ptrdiff_t count = host_read(output, job->received, READ_SIZE);
    job->unread = (struct span){job->received, (size_t)MAX(count, 0)};
    return count > 0;
}

bool job_wait(struct job *job)
{
    if (!job->has_ended && job->stops != host_stop_count())
        obey_stop(job);
    if (!job->has_ended)
        pass_on_user_signals(job);
    if (!job->has_ended && !job->unread.size)
        job->has_ended =
            job->link ? !link_read(job->link, GLANCE_MILLISECONDS, &job->unread) : !read_peer(job);
    job->has_written |= job->unread.size != 0;
    return job->unread.size != 0;
}

size_t job_read(struct job *job, void *bytes, size_t size)
{
    if (!job_wait(job))
        return 0;
    struct span part = text_take(&job->unread, size);
    memcpy(bytes, part.data, part.size);
    return part.size;
}

int job_finish(struct job *job)
{
    free(job->received);
    if (!job->link)
        return host_peer_finish(job->peer, UINT_MAX);

    link_forget_stops(job->link);
    int status = link_end(job->link);
    /* `run` replies again when it returns, and this call takes that for its own output. */
    if (link_send(job->link, text_of("# done\n")))
        link_call(job->link, WORD_LIST("true"));
    return status;
}
