/* A recording of any format, as one stream of entries in time order. */
#pragma once

#include "common/containers/vec.h"
#include "common/perf/task_records.h"
#include "report/input/recording_info.h"
#include "report/input/tracepoint.h"

enum entry_kind { ENTRY_SAMPLE, ENTRY_MAP, ENTRY_COMM, ENTRY_FORK, ENTRY_EXIT };

/* It lasts, with all that it points to, until the next entry is read. */
struct entry {
    enum entry_kind kind;

    /* For a sample, whatever dialect it came in: `period` is its weight, and `chain`, `branches`
     * and the registers are in this machine's byte order. */
    uint32_t event; /* In recording_info.events. */
    enum cpu_mode mode;
    struct sample sample;
    const char *remarks; /* NULL, or what hardware tracing adds: "L1D-miss TLB-miss". */

    union {
        struct map_record map; /* Of code only. A kernel's bounds may be nonsense. */
        struct comm_record comm;
        struct fork_record fork; /* Also for an exit. */
    };
};

struct input_settings {
    const char *sysroot;    /* Where the .abc files of an Ark trace are. May be NULL. */
    const char *ark_layout; /* Such as "64B". NULL to tell by fit. */
};

/* "-" is standard input. */
struct recording *recording_open(const char *path, const struct input_settings *settings);
/* The same for the contents of a file, which outlive the result. */
struct recording *recording_open_memory(const char *name, struct span bytes,
                                        const struct input_settings *settings);
/* NULL at the end, or on a failure. A file that is merely cut short ends with a warning. */
const struct entry *recording_next(struct recording *recording);
bool recording_failed(const struct recording *recording);
/* It stays in place, and grows as the stream tells more: arrays in it may move at each entry. */
const struct recording_info *recording_info(const struct recording *recording);
/* From 0 to 1, or negative for a pipe. */
double recording_progress(const struct recording *recording);
void recording_close(struct recording *recording);

/* Visits what the file holds beyond its recording_info, such as feature sections, as named fields.
 * Complete once the stream has ended. */
void recording_describe(const struct recording *recording, field_visitor *visit, void *context);
/* In place of recording_next(): visits the fields of the next record in file order, as it is
 * stored. False at the end, or on a failure. */
bool recording_dump_next(struct recording *recording, field_visitor *visit, void *context);
