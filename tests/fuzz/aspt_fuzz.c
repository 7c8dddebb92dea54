/* Ark traces, by fit and under one layout that may be wrong. */
#include "report/input/ark/ark.h"
#include "report/input/ark/rows.h"
#include "tests/fuzz/entries.h"

static void read_trace(struct span input, const char *layout)
{
    struct recording_info info = {.path = "input"};
    struct ark_trace *trace =
        ark_trace_open(input, &(struct input_settings){.ark_layout = layout}, &info);
    uint64_t samples = 0;

    for (const struct entry *entry; trace && (entry = ark_trace_next(trace));) {
        check_entry(&info, entry);
        samples += entry->kind == ENTRY_SAMPLE;
    }
    require(!trace || samples == info.sample_records);
    check_info(&info);
    ark_trace_close(trace);
    recording_info_deinit(&info);
}

static void fuzz(struct span input)
{
    static const char *const layouts[] = {"32A", "32B", "32C", "64A", "64B", "64C"};

    ark_recognize(input);
    read_trace(input, NULL);
    read_trace(input, layouts[input.size % COUNT_OF(layouts)]);
}
