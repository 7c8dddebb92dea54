/* Ark traces, by fit and under one layout that may be wrong. */
#include "report/input/reader.h"
#include "report/input/recording.h"
#include "tests/fuzz/entries.h"

static void read_trace(struct span input, const char *layout)
{
    struct recording *recording =
        recording_open_memory("input", input, &(struct input_settings){.ark_layout = layout});
    if (!recording)
        return;

    uint64_t samples = 0;
    for (const struct entry *entry; (entry = recording_next(recording));) {
        check_entry(&recording->info, entry);
        samples += entry->kind == ENTRY_SAMPLE;
    }
    require(recording->reader != &ark_reader || samples == recording->info.sample_records);
    check_info(&recording->info);
    recording_close(recording);
}

static void fuzz(struct span input)
{
    static const char *const layouts[] = {"32A", "32B", "32C", "64A", "64B", "64C"};

    read_trace(input, NULL);
    read_trace(input, layouts[input.size % COUNT_OF(layouts)]);
}
