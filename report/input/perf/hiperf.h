/* What OpenHarmony's hiperf adds to perf.data: symbols, a table of call stacks, a sample field. */
#pragma once

#include "common/containers/key_set.h"
#include "common/perf/sample.h"

struct perf_file;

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

/* Zeroed storage is a file that has said nothing yet. */
struct hiperf {
    int32_t devhost_pid; /* 0 unless the kernel is HongMeng. */

    struct key_set slots; /* Of the stack table: pid and slot. */
    VEC(uint64_t) nodes;  /* By their numbers in `slots`. */
};

/* Feature sections. Each returns false, with no message, if it is malformed. */
bool hiperf_apply_symbols(struct perf_file *file, struct cursor *c);
bool hiperf_apply_devhost(struct perf_file *file, struct cursor *c);
bool hiperf_apply_stacks(struct perf_file *file, struct cursor *c);

/* Like sample_decode(). A chain that is not in the record as it is to be used is put together in
 * `chain`. */
bool hiperf_decode_sample(const struct hiperf *hiperf, const struct attr *attr, struct cursor *body,
                          struct sample *sample, struct buffer *chain, enum cpu_mode *mode);
/* HongMeng runs parts of the kernel as processes. Their code is shown as kernel modules. */
bool hiperf_is_kernel_service(const struct hiperf *hiperf, int32_t pid);
void hiperf_deinit(struct hiperf *hiperf);
