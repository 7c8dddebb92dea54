/* Reads a file on a thread of its own, into the memory of blocks. For the kernel to copy a large
 * recording takes as long as all else that is done with it. */
#pragma once

#include "report/input/perf/blocks.h"

/* A block's memory starts with room for the part of a record that the block before it ends with. */
enum { AHEAD_ROOM = 64 << 10, AHEAD_SIZE = BLOCK_SIZE - AHEAD_ROOM };

/* From the offset of a source that can reread, up to `end`. NULL if no thread can be made. */
struct read_ahead *read_ahead_create(const struct source *source, uint64_t end);
/* Takes NULL. */
void read_ahead_destroy(struct read_ahead *ahead);

/* Exchanges a block's memory for some that ends with the next AHEAD_SIZE bytes. False, with no
 * message, from when there are not so many to be had: source_read() then tells why. */
bool read_ahead_take(struct read_ahead *ahead, uint8_t **memory);
