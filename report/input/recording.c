#include "report/input/recording.h"

#include "common/memory.h"
#include "report/host/host.h"
#include "report/input/reader.h"

/* Formats with no magic number come last. */
static const struct reader *const readers[] = {&perf_reader, &ark_reader};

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
                "a file that record, perf, simpleperf or hiperf wrote, plain or gzipped",
                path);
}

static struct recording *create(const char *name, const struct input_settings *settings)
{
    struct recording *recording = xcalloc(1, sizeof *recording);

    recording->settings = *settings;
    recording->info.path = recording_info_keep(&recording->info, name);
    return recording;
}

static bool start_reader(struct recording *recording)
{
    struct buffer head = {0};

    source_append(recording->source, READER_HEAD_SIZE, &head);
    bool chosen = choose_reader(recording, buffer_span(&head));
    buffer_deinit(&head);
    source_seek(recording->source, 0);
    return chosen && recording->reader->open(recording);
}

static struct recording *start(struct recording *recording)
{
    if (recording->source && start_reader(recording))
        return recording;
    recording_close(recording);
    return NULL;
}

struct recording *recording_open(const char *path, const struct input_settings *settings)
{
    bool is_input = strcmp(path, "-") == 0;
    struct recording *recording = create(is_input ? "standard input" : path, settings);

    if (is_input) {
        recording_add_part(recording, NULL, source_of_file(stdin));
        return start(recording);
    }
    /* Linux perf can make a folder of its perf.data. */
    recording->path = xformat("%s/data", path);
    if (host_status(recording->path, true).kind != HOST_REGULAR)
        recording->path[strlen(path)] = '\0';
    recording_open_part(recording, recording->path);
    return start(recording);
}

struct recording *recording_open_feed(struct feed feed, const struct input_settings *settings)
{
    struct recording *recording = create("the stream", settings);

    recording_add_part(recording, NULL, source_of_feed(feed));
    return start(recording);
}

struct recording *recording_open_memory(const char *name, struct span bytes,
                                        const struct input_settings *settings)
{
    struct recording *recording = create(name, settings);

    recording_add_part(recording, NULL, source_of_memory(bytes));
    return start(recording);
}

const struct entry *recording_next(struct recording *recording)
{
    return recording->failed ? NULL : recording->reader->next(recording);
}

size_t recording_next_briefly(struct recording *recording, struct brief_sample *samples)
{
    const struct reader *reader = recording->reader;
    return recording->failed || !reader->next_briefly ? 0
                                                      : reader->next_briefly(recording, samples);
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
    vec_for_each (struct part, part, &recording->parts) {
        source_destroy(part->source);
        if (part->file)
            (void)fclose(part->file);
    }
    vec_deinit(&recording->parts);
    free(recording->path);
    recording_info_deinit(&recording->info);
    free(recording);
}
