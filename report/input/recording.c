#include "report/input/recording.h"

#include <errno.h>
#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/host/host.h"
#include "report/input/reader.h"

/* Formats with no magic number come last. */
static const struct reader *const readers[] = {&perf_reader, &ark_reader};

bool recording_fail_to_read(struct recording *recording)
{
    const char *problem = source_problem(recording->source);

    recording->failed = true;
    return fail("cannot read %s at offset %" PRIu64 ": %s", recording->info.path,
                source_offset(recording->source), problem ? problem : "it changed meanwhile");
}

static bool choose_reader(struct recording *recording, struct span head)
{
    const char *path = recording->info.path;

    for (size_t i = 0; i < COUNT_OF(readers) && !recording->reader; i++)
        if (readers[i]->recognize(head))
            recording->reader = readers[i];
    if (!recording->reader && recording->settings.ark_layout)
        recording->reader = &ark_reader;

    if (recording->reader)
        return true;
    if (source_problem(recording->source))
        return recording_fail_to_read(recording);
    if (head.size == 0)
        return fail("%s is empty; check that the recorder ran and that the copy is whole", path);
    return fail("%s is not a recording: offset 0 starts neither a perf.data nor an Ark trace; name "
                "a file that record, perf, simpleperf or hiperf wrote",
                path);
}

static struct recording *start(const char *name, FILE *file, struct source *source,
                               const struct input_settings *settings)
{
    struct recording *recording = xcalloc(1, sizeof *recording);
    struct buffer head = {0};

    recording->file = file;
    recording->source = source;
    recording->settings = *settings;
    recording->info.path = recording_info_keep(&recording->info, name);

    source_append(source, READER_HEAD_SIZE, &head);
    bool chosen = choose_reader(recording, buffer_span(&head));
    buffer_deinit(&head);
    source_seek(source, 0);
    if (chosen && recording->reader->open(recording))
        return recording;
    recording_close(recording);
    return NULL;
}

struct recording *recording_open(const char *path, const struct input_settings *settings)
{
    if (strcmp(path, "-") == 0)
        return start("standard input", NULL, source_of_file(stdin), settings);

    FILE *file = host_open(path, "r");
    if (file)
        return start(path, file, source_of_file(file), settings);
    (void)fail("cannot open %s: %s; %s", path, strerror(errno),
               errno == EACCES ? "recordings are private to who made them, so chown or chmod it"
                               : "name a recording, or make one with record");
    return NULL;
}

struct recording *recording_open_memory(const char *name, struct span bytes,
                                        const struct input_settings *settings)
{
    return start(name, NULL, source_of_memory(bytes), settings);
}

const struct entry *recording_next(struct recording *recording)
{
    return recording->failed ? NULL : recording->reader->next(recording);
}

bool recording_dump_next(struct recording *recording, field_visitor *visit, void *context)
{
    return !recording->failed &&
           recording->reader->dump_next(recording, &(struct field_writer){visit, context});
}

void recording_describe(const struct recording *recording, field_visitor *visit, void *context)
{
    if (recording->reader->describe)
        recording->reader->describe(recording, &(struct field_writer){visit, context});
}

bool recording_failed(const struct recording *recording)
{
    return recording->failed;
}

const struct recording_info *recording_info(const struct recording *recording)
{
    return &recording->info;
}

double recording_progress(const struct recording *recording)
{
    return source_progress(recording->source);
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    if (recording->reader)
        recording->reader->close(recording);
    source_destroy(recording->source);
    if (recording->file)
        (void)fclose(recording->file);
    recording_info_deinit(&recording->info);
    free(recording);
}
