#include "report/run/capture.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/input/recording.h"

/* Record sends its header first, and fails at once if it then cannot start the command. */
enum { PROBATION_MILLISECONDS = 1000, CHUNK_SIZE = 64 << 10 };

static bool fail_to_write(struct capture *capture, int error)
{
    capture->has_failed = true;
    return fail("cannot write %s: %s; give another file with -o",
                capture->file == stdout ? "standard output" : capture->path, strerror(error));
}

bool capture_begin(struct capture *capture, const char *path)
{
    *capture = (struct capture){.path = path};
    if (strcmp(path, "-") == 0) {
        capture->file = stdout;
        return true;
    }
    if (!host_replacement_begin(&capture->replacement, path))
        return fail_to_write(capture, errno);
    capture->file = capture->replacement.file;
    capture->is_file = capture->replacement.temporary_path != NULL;
    if (capture->is_file) {
        capture->old_path = xformat("%s.old", capture->replacement.path);
        host_make_private(capture->file); /* Copies of stacks can hold secrets. */
    }
    return true;
}

static bool is_on_probation(const struct capture *capture)
{
    return capture->replacement.temporary_path && !capture->has_failed;
}

static bool publish(struct capture *capture)
{
    const char *path = capture->replacement.path;
    bool ok = (!host_status(path, true).size || host_rename(path, capture->old_path)) &&
              host_replacement_publish(&capture->replacement);

    return ok || fail_to_write(capture, errno);
}

static bool store(struct capture *capture, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, capture->file) != size || fflush(capture->file) != 0)
        return fail_to_write(capture, host_write_error());
    if (!capture->size)
        capture->first_byte_time = host_milliseconds();
    capture->size += size;
    return !is_on_probation(capture) ||
           host_milliseconds() - capture->first_byte_time <= PROBATION_MILLISECONDS ||
           publish(capture);
}

static ptrdiff_t read_and_store(void *context, void *bytes, size_t size)
{
    struct capture *capture = context;
    size_t count = job_read(&capture->job, bytes, size);

    if (!capture->has_failed && !store(capture, bytes, count))
        job_interrupt(&capture->job);
    return count || capture->job.has_ended ? (ptrdiff_t)count : FEED_IDLE;
}

bool capture_await(struct capture *capture)
{
    while (!job_wait(&capture->job))
        if (capture->job.has_ended)
            return false;
    return true;
}

struct feed capture_feed(struct capture *capture)
{
    return (struct feed){read_and_store, capture};
}

int capture_drain(struct capture *capture)
{
    uint8_t bytes[CHUNK_SIZE];

    while (!capture->job.has_ended)
        read_and_store(capture, bytes, sizeof bytes);
    return job_finish(&capture->job);
}

/* It has neither a sample nor the end that record gives to a run. */
static bool is_only_a_header(const char *path)
{
    enum diag_level level = diag_set_level(DIAG_SILENT);
    struct recording *recording = recording_open(path, &(struct input_settings){0});
    bool is_bare = true;

    if (recording) {
        const struct entry *entry;
        while ((entry = recording_next(recording)) && entry->kind != ENTRY_SAMPLE)
            continue;
        is_bare = !entry && recording_info(recording)->truncated;
    }
    recording_close(recording);
    diag_set_level(level);
    return is_bare;
}

bool capture_end(struct capture *capture, bool job_failed)
{
    if (is_on_probation(capture) && capture->size &&
        !(job_failed && is_only_a_header(capture->replacement.temporary_path)))
        publish(capture);

    bool is_published = capture->is_file && !capture->replacement.temporary_path;
    if (capture->replacement.file && !host_replacement_end(&capture->replacement, false) &&
        !capture->has_failed)
        fail_to_write(capture, errno);
    free(capture->old_path);
    return is_published;
}
