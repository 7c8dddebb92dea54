/* Weighted call stacks, all in integers. Each distinct frame, stack and thread is kept once and
 * known by its index. Counting fills the frames' addresses; naming, later, their functions. Zeroed
 * storage is an empty profile, and it owns all that it points to but the recordings' info. */
#pragma once

#include "common/containers/blob_set.h"
#include "common/containers/key_set.h"
#include "common/unwind/stack_end.h"
#include "report/binaries/binary.h"

#define NO_ADDRESS UINT64_MAX

struct weight {
    uint64_t samples, period;
};

struct function {
    const char *name; /* Demangled; `LIBRARY+0xOFFSET` where it has none. Any bytes. */
    uint32_t binary;
    bool named;
    bool inlined;           /* It stands for the inlined copies, and has no bounds of its own. */
    uint64_t address, size; /* ELF virtual address, or NO_ADDRESS; size 0 if unknown. */
};

struct frame {
    uint64_t location; /* See enum binary_kind. No Thumb bit. */
    uint32_t binary;
    bool is_return; /* `location` follows a call, so look up the byte before it. */

    /* From naming. */
    uint32_t function;
    uint64_t address; /* The ELF virtual address of `location`, or NO_ADDRESS. */

    /* From finding source lines. `inlined` leads to one frame for each function that was inlined at
     * this place, outermost first. Each frame's line lies in its own function. */
    const char *file; /* NULL if unknown. */
    uint32_t line;
    uint32_t inlined; /* A frame, or NO_ID. */
};

/* Innermost first, and never empty. A cut stack ends with the label frame `[cut: REASON]`. */
struct stack {
    const uint32_t *frames;
    size_t depth;
};

typedef VEC(uint32_t) frame_list;

/* A thread under one name: an exec or a renaming makes another. */
struct thread {
    const char *comm;
    int32_t pid, tid;
};

/* How a stack ends, and what else its finishing must keep. */
struct ending {
    enum stack_end end;
    uint32_t binary; /* Where a cut one stopped, or NO_ID. */
    uint32_t joint;  /* Where --join may continue it, or NO_ID. */
    bool is_wait;    /* Then what it is a sample of is its place, not its innermost frame. */
    uint32_t fields; /* Of a tracepoint, from a field picker; or 0. */
};

/* The samples that are alike in everything that the view asked for. */
struct bucket {
    uint32_t event, thread, stack, ending;
    int32_t cpu; /* -1 if unknown, or not asked for. */
    uint32_t
        cluster; /* Where the event is a sum, the part's place in `clusters` plus one. Else 0. */
    struct weight weight;
};

typedef VEC(struct bucket) bucket_list;

/* One sample, in a profile that keeps them. */
struct moment {
    uint64_t time, period;
    uint32_t bucket;
    bool is_wait; /* Then it lasts from its time for its period. */
};

struct event_total {
    const char *name;
    bool in_nanoseconds;
    struct weight weight; /* Of the samples that passed the filters. */
};

/* One cluster's part of an event that is their sum. See clusters.h. */
struct cluster {
    const char *name; /* Of the event as it was recorded. */
    uint32_t sum;
};

/* Samples whose stack was cut for one reason in one binary (NO_ID for none in particular). */
struct cut_total {
    enum stack_end end;
    uint32_t binary;
    uint64_t samples;
};

struct profile {
    VEC(struct event_total) events;
    VEC(struct cluster) clusters;
    VEC(struct binary *) binaries; /* These stay in place. */
    KEY_MAP(struct thread) threads;
    bool merges_threads; /* Those of one name are one, without ids, so that they cannot pile up. */
    KEY_MAP(struct frame) frames;
    KEY_MAP(struct function) functions;
    KEY_MAP(struct ending) endings;
    bucket_list buckets;
    VEC(struct moment) timeline; /* As their recordings have them: a wait may be late. */

    /* From profile_add_up(), like the events' weights. */
    uint64_t stack_ends[STACK_END_COUNT]; /* Samples. */
    VEC(struct cut_total) cuts;           /* Largest first. */

    struct blob_set strings, stacks, binary_keys, event_keys;
    uint32_t finished; /* So many buckets, at the start, take no more samples. */
    struct hash_index bucket_index, finished_index;
    VEC(uint32_t) first_bucket;           /* By stack; may be NO_ID. */
    VEC(uint32_t) bucket_of_frame;        /* See profile_last_bucket(). */
    uint32_t cut_labels[STACK_END_COUNT]; /* The frame plus one, once made. */
};

/* A copy that lasts as long as the profile. Equal strings get the same pointer. */
const char *profile_string(struct profile *profile, const char *text);

/* Each of these returns the index of an equal item, or adds one. They copy the strings. */
uint32_t profile_event(struct profile *profile, const char *name, bool in_nanoseconds);
uint32_t profile_binary(struct profile *profile, const struct binary *binary);
uint32_t profile_thread(struct profile *profile, struct thread thread);
uint32_t profile_frame(struct profile *profile, uint32_t binary, uint64_t location, bool is_return);
uint32_t profile_ending(struct profile *profile, struct ending ending);
/* As a bucket has it. */
uint32_t profile_cluster(struct profile *profile, const char *name, uint32_t sum);
/* Functions are equal when their binary, name and address are. */
uint32_t profile_function(struct profile *profile, struct function function);
/* A frame that shows as `text`. */
uint32_t profile_label(struct profile *profile, const char *text);
/* The frame `[cut: REASON]`. */
uint32_t profile_cut_label(struct profile *profile, enum stack_end end);

/* Adds a frame for `function`, inlined into the frame `outer`, and links it there. */
uint32_t profile_add_inlined(struct profile *profile, uint32_t outer, uint32_t function);

void profile_deinit(struct profile *profile);

static inline struct stack profile_stack_at(const struct profile *profile, uint32_t id)
{
    struct span blob = profile->stacks.blobs.items[id];
    return (struct stack){(const void *)blob.data, blob.size / sizeof(uint32_t)};
}

static inline const struct binary *profile_frame_binary(const struct profile *profile,
                                                        uint32_t frame)
{
    return profile->binaries.items[profile->frames.items[frame].binary];
}

static inline const struct function *profile_frame_function(const struct profile *profile,
                                                            uint32_t frame)
{
    return &profile->functions.items[profile->frames.items[frame].function];
}

static inline void weight_add(struct weight *sum, struct weight part)
{
    sum->samples += part.samples;
    sum->period += part.period;
}

static inline int weight_order(struct weight a, struct weight b)
{
    return a.period != b.period ? ORDER(a.period, b.period) : ORDER(a.samples, b.samples);
}

/* Shares go by period, as Linux perf's do, or by samples where there are no periods. */
static inline double weight_percent(struct weight part, struct weight total)
{
    if (total.period)
        return 100 * (double)part.period / (double)total.period;
    return total.samples ? 100 * (double)part.samples / (double)total.samples : 0;
}
