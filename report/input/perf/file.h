/* All that is known about a perf.data apart from its stream of entries. The modules of this folder
 * fill it in, from the header, the feature sections and the recorder's own records. */
#pragma once

#include "report/input/perf/build_ids.h"
#include "report/input/perf/embedded_symbols.h"
#include "report/input/perf/events.h"
#include "report/input/perf/late_chains.h"
#include "report/input/reader.h"
#include "report/input/tracing/formats.h"

#define UNKNOWN_END UINT64_MAX

/* The most that is held in memory of one feature section, joined record or trailing payload. */
enum { PART_SIZE_MAX = 1 << 30 };

enum dialect { DIALECT_PERF, DIALECT_THUMBPROF, DIALECT_HIPERF, DIALECT_SIMPLEPERF };

struct stored_feature {
    bool present;
    struct file_section section;
    struct buffer bytes; /* Empty if we have no use for it. */
};

/* What thumbprof stores in several records, being too large for one. */
struct pieced_together {
    struct buffer bytes;
    bool complete;
};

struct hiperf {
    int32_t devhost_pid;     /* 0 unless the kernel is HongMeng. */
    KEY_MAP(uint64_t) nodes; /* Of the stack table, by pid and slot. */
};

struct simpleperf {
    bool off_cpu;
    struct buffer joined;     /* The pieces of a split record. */
    KEY_MAP(uint32_t) tables; /* In embedded_symbols, by the ids of their binaries. */
};

struct perf_file {
    struct recording *recording;
    struct source *source;
    struct recording_info *info;

    enum dialect dialect;
    bool swap, piped;
    bool unfinished; /* Its recorder never closed it. */
    bool has_feature_table;
    bool features_wait;            /* They are to be read after the records. */
    bool features_cut;             /* It ends among its feature sections, or before them. */
    uint64_t data_start, data_end; /* UNKNOWN_END if the records go on to the end of the file. */

    uint64_t tick; /* The period of the device's timers, if they have no high resolution. */

    struct event_table events;
    struct stored_feature features[FEATURE_BITS];
    struct tracing_formats formats;
    struct build_ids build_ids;
    struct embedded_symbols symbols;
    struct late_chains late_chains;
    struct hiperf hiperf;
    struct simpleperf simpleperf;
    struct pieced_together vdso, tracing_data;
    struct spe *spe; /* NULL until a record needs it. */
    bool has_spe_trace;
    unsigned parts_ignored;
};

void perf_file_set_dialect(struct perf_file *file, enum dialect dialect);
/* False, with a message, if there are too many. */
bool perf_file_add_event(struct perf_file *file, const struct attr *attr, uint64_t offset);
void perf_file_add_tracing_data(struct perf_file *file, struct cursor *c);
void perf_file_deinit(struct perf_file *file);

/* Fails the recording. `what` is wrong at `offset`. Returns false. */
bool perf_file_malformed(struct perf_file *file, uint64_t offset, const char *what);
/* For damage that leaves the samples alone: warns the first time, and reading goes on. */
void perf_file_ignore(struct perf_file *file, uint64_t offset, const char *part);
