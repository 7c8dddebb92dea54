/* What a recording says about itself. The recording owns all of it. A string is NULL if absent. */
#pragma once

#include "common/build_id.h"
#include "common/containers/blob_set.h"
#include "common/containers/key_set.h"
#include "common/perf/extension.h"
#include "report/input/packed.h"

struct recorded_event {
    const char *name; /* Never NULL. */
    struct attr attr;
    bool in_nanoseconds;                 /* Its periods are time. */
    bool is_preemption;                  /* They are waits for a CPU. */
    bool has_remarks;                    /* Its entries may. */
    const struct tracepoint *tracepoint; /* Its format, if stored. */
};

#define KERNEL_PATH "[kernel.kallsyms]"

enum symbol_space {
    SYMBOLS_BY_OFFSET,  /* `location` is a file offset. */
    SYMBOLS_BY_ADDRESS, /* `location` is the run-time address. */
};

/* A binary that the recording has facts about. The kernel is KERNEL_PATH. */
struct recorded_binary {
    uint32_t number; /* In recording_info.binaries. */
    const char *path;
    struct build_id build_id;

    /* In no order, maybe mangled, without Thumb bits. Size 0 reaches to the next symbol. */
    enum symbol_space symbol_space;
    VEC(struct extension_symbol) symbols;
    VEC(struct extension_stack_end) stack_ends;
    struct span image; /* The ELF file itself: for the vDSO. */
};

struct recording_info {
    const char *path;   /* As given; "standard input" for "-". */
    const char *format; /* "thumbprof", "perf", "hiperf", "simpleperf" or "ark". */
    const char *arch;   /* As uname gave it on the device. */
    const char *hostname, *os_release, *cpu_description, *command_line;
    uint32_t cpu_count;
    bool big_endian;

    VEC(struct recorded_event) events;
    VEC(struct recorded_binary *) binaries; /* These stay in place. */

    bool unwound_on_device; /* RECORDING_UNWOUND. */
    bool stores_symbols;    /* Its recorder adds those that samples hit, as it goes. */
    bool of_bytecode;       /* A runtime walked its own stacks: frames are whole methods. */
    bool hides_losses;      /* Its recorder keeps no count of lost samples. */
    bool weighs_waits;      /* Its recorder meant some samples to stand for waits. */
    bool has_bystanders;    /* RECORDING_BYSTANDERS. */
    VEC(uint64_t) breaks;   /* EXTENSION_BREAK. Each is known before the entries that follow it. */
    bool is_packed;
    struct place_table places;  /* Of a packed one, by the numbers of its binaries. */
    struct buffer tracing_data; /* As it is stored. */
    bool has_wall_clock;
    int64_t wall_clock_offset; /* Add to a sample's time for nanoseconds since 1970. */

    /* Final once the stream has ended. */
    uint64_t sample_records, lost;
    uint64_t first_time, last_time; /* Of the samples; 0 if they have none. */
    bool truncated;
    VEC(const char *) caveats; /* What its recorder warned of. The reader has repeated them. */

    struct blob_set strings;
    KEY_MAP(struct recorded_binary *) binary_of_key;
};

/* The newest entry for `path` whose build id does not contradict `id`, or NULL. Constant time. */
const struct recorded_binary *recording_info_binary(const struct recording_info *info,
                                                    const char *path, const struct build_id *id);

/* For the readers. */

/* What recording_info_binary() finds, which learns `id` if it had none, or else a new entry. `id`
 * may be NULL. */
NEVER_NULL struct recorded_binary *
recording_info_add_binary(struct recording_info *info, const char *path, const struct build_id *id);
/* A copy that lasts as long as `info`. */
const char *recording_info_keep(struct recording_info *info, const char *text);
/* Releases the arrays and binaries too, but not a binary's `image`. */
void recording_info_deinit(struct recording_info *info);
