/* All that happens to records in file order: they are counted, the recorder's are applied, and the
 * kernel's are queued. At the end it warns if the file was cut short. */
#pragma once

#include "report/input/perf/describe.h"
#include "report/input/perf/order.h"

struct losses {
    uint64_t in_rings;  /* As the kernel reported them along the way. */
    uint64_t summed_up; /* The same again, as newer Linux perf adds them at the end. */
    uint64_t in_hardware;
};

struct intake {
    struct perf_file *file;
    struct record_walk walk;
    struct order order;
    struct switch_times switch_times;
    struct losses losses;
    struct record_counts counts;
    bool ended;
};

/* Once the header has been read. Zeroed storage may be deinitialized too. */
void intake_init(struct intake *intake, struct perf_file *file);
void intake_deinit(struct intake *intake);

/* Reads on until `order` may have records to give, or to the end or a failure. */
void intake_scan(struct intake *intake);
/* In place of that: the next record, only counted. False at the end, or on a failure. */
bool intake_read(struct intake *intake, struct record *record);
