/* What OpenHarmony's hiperf adds to perf.data: symbols, a table of call stacks, a sample field. */
#pragma once

#include "report/input/perf/file.h"

enum {
    HIPERF_FEATURE_SYMBOLS = 192,
    HIPERF_FEATURE_WORKLOAD,
    HIPERF_FEATURE_TIME,
    HIPERF_FEATURE_OFF_CPU,
    HIPERF_FEATURE_DEVHOST,
    HIPERF_FEATURE_STACKS,
    HIPERF_FEATURE_COUNTERS,
};

/* In sample_type, on HongMeng kernels. */
#define HIPERF_SAMPLE_SERVER_PIDS BIT(31)

/* Feature sections. */
void hiperf_apply_symbols(struct perf_file *file, struct cursor *c);
void hiperf_apply_devhost(struct perf_file *file, struct cursor *c);
void hiperf_apply_stacks(struct perf_file *file, struct cursor *c);

/* Like sample_decode(). A chain that is not in the record as it is to be used is put together in
 * `chain`. */
bool hiperf_decode_sample(const struct hiperf *hiperf, const struct attr *attr, struct cursor *body,
                          struct sample *sample, struct buffer *chain, enum cpu_mode *mode);
/* HongMeng runs parts of the kernel as processes. Their code is shown as kernel modules. */
bool hiperf_is_kernel_service(const struct hiperf *hiperf, int32_t pid);
