/* Whole recordings in every dialect, as the views and as `dump` read them. */
#include "tests/fuzz/entries.h"

static const struct input_settings settings = {0};

static void read_entries(struct span input)
{
    struct recording *recording = recording_open_memory("input", input, &settings);
    struct nesting nesting = {0};
    if (!recording)
        return;

    for (const struct entry *entry; (entry = recording_next(recording));)
        check_entry(recording_info(recording), entry);
    check_info(recording_info(recording));
    recording_describe(recording, check_field, &nesting);
    require(nesting.depth == 0);
    recording_close(recording);
}

static void dump_records(struct span input)
{
    struct recording *recording = recording_open_memory("input", input, &settings);
    struct nesting nesting = {0};

    while (recording && recording_dump_next(recording, check_field, &nesting))
        require(nesting.depth == 0);
    recording_close(recording);
}

static void fuzz(struct span input)
{
    read_entries(input);
    dump_records(input);
}
