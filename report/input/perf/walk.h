/* The records of a perf.data in file order: framing, the payloads that trail some of them, and the
 * records inside compressed ones. They are not copied, but point into blocks. */
#pragma once

#include "report/input/perf/file.h"
#include "report/input/perf/read_ahead.h"
#include "report/input/perf/unpacker.h"

/* The part of a block that has been read but not yet walked. */
struct window {
    struct block *block;
    size_t at, filled;
};

struct record_walk {
    struct perf_file *file;
    struct block_pool pool;
    struct window stored, unpacked;
    struct read_ahead *ahead; /* Once the file has shown itself to be large. */
    bool may_read_ahead;
    struct unpacker unpacker;
    bool unpacking;
    bool vendor_features; /* See RECORD_VENDOR_FEATURE. */

    struct block *block;   /* That of the latest record, if it is the kernel's. */
    uint64_t payload_size; /* What trails the latest record, and has not been taken. */
    uint64_t large_size;   /* While `large` is being put together. */
    struct buffer large;   /* A record too large for a block. */

    uint64_t count;
    uint64_t whole_end; /* The offset behind the last whole record. */
    uint64_t packed_at; /* That of the latest compressed record. */
    bool ended, cut;
};

/* One vendor's perf opened its pipes with features 3 to 14 as records of type 69 to 80, numbers
 * that mean something else by now. The walk gives them this type, with the feature in `misc`. */
enum { RECORD_VENDOR_FEATURE = 0x10000 };

void walk_init(struct record_walk *walk, struct perf_file *file);
/* Goes on in the file's new source. */
void walk_restart(struct record_walk *walk);
void walk_deinit(struct record_walk *walk);

/* False at the end, or on a failure. The record lasts until the next call, or longer for those who
 * count themselves among the users of `walk->block`. */
bool walk_next(struct record_walk *walk, struct record *record);
/* How many bytes, already read, follow the latest record if that is the kernel's. */
size_t walk_following(const struct record_walk *walk);
/* Steps over `count` whole records among those, of `size` bytes in all. */
void walk_skip(struct record_walk *walk, size_t size, uint64_t count);
/* Appends the payload, which is otherwise skipped. False if the walk has ended instead. */
bool walk_take_payload(struct record_walk *walk, struct buffer *payload);
