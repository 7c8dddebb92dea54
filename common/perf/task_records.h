/* The codec of the records that describe processes and their binaries. Each decoder takes the body
 * of a record without its trailer, leaves strings pointing into it, and returns false, with no
 * message, if it is too short. Each encoder appends a whole record. */
#pragma once

#include "common/build_id.h"
#include "common/perf/sample.h"

/* MMAP and MMAP2. */
struct map_record {
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t device_major, device_minor;
    uint64_t inode;           /* 0 if unknown. */
    struct build_id build_id; /* Where the kernel gave it instead of the inode. */
    bool executable, in_kernel;
    const char *path;
};

struct comm_record {
    int32_t pid, tid;
    bool exec;
    const char *name;

    /* Our own addition, behind the name, where Linux perf does not look. Zero if absent. */
    int32_t parent_pid;
    struct span command; /* The path that was executed, then the arguments. Each has its NUL. */
};

/* FORK and EXIT. */
struct fork_record {
    int32_t pid, parent_pid, tid, parent_tid;
    uint64_t time;
    bool existing; /* Made up for a task that was already running: it inherits no maps. */
};

/* HEADER_BUILD_ID, and equally an entry of the build-id feature. */
struct build_id_record {
    struct build_id id;
    bool in_kernel;
    const char *path;
};

bool map_record_decode(struct record_header header, struct cursor *body, struct map_record *map);
bool comm_record_decode(struct record_header header, struct cursor *body, struct comm_record *comm);
bool fork_record_decode(struct record_header header, struct cursor *body, struct fork_record *fork);
bool build_id_record_decode(struct record_header header, struct cursor *body,
                            struct build_id_record *entry);

/* `trailer` gives the time and ids that `attr` asks for. A map with no inode becomes an MMAP. */
void map_record_encode(const struct map_record *map, const struct attr *attr,
                       const struct sample *trailer, struct buffer *out);
void comm_record_encode(const struct comm_record *comm, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out);
void fork_record_encode(const struct fork_record *fork, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out);
/* Of the trailer's own thread. */
void exit_record_encode(const struct attr *attr, const struct sample *trailer, struct buffer *out);
/* LOST, which also marks a gap in the other records, or LOST_SAMPLES, which does not. */
void loss_record_encode(uint32_t type, uint64_t count, const struct attr *attr,
                        const struct sample *trailer, struct buffer *out);
void build_id_record_encode(const struct build_id_record *entry, struct buffer *out);

/* For any other record: begin, append the body, end. The end pads it to 8 and sets its size. */
size_t record_begin(struct buffer *out, uint32_t type, uint16_t misc);
void record_end(struct buffer *out, size_t start);
