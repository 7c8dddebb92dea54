/* Reads a file on a thread of its own, into the memory of blocks. For the kernel to copy a large
 * recording takes as long as all else that is done with it. */
#pragma once

#include "report/input/perf/blocks.h"

enum { AHEAD_SIZE = 1 << 20 };

/* Where in a block's memory the bytes from an offset go. Before them is room for the part of a
 * record that the last block ends with. AMD's processors copy up to four times more slowly to an
 * address that is less than 32 bytes further into its page than the source is. */
static inline size_t read_ahead_place(const uint8_t *memory, uint64_t offset)
{
    return (64 << 10) + (size_t)(offset - (uintptr_t)memory) % 32;
}

/* From the offset of a source that can reread, up to `end`. NULL if no thread can be made. */
struct read_ahead *read_ahead_create(const struct source *source, uint64_t end);
/* Takes NULL. */
void read_ahead_destroy(struct read_ahead *ahead);

/* Exchanges a block's memory for some that has the next AHEAD_SIZE bytes. False, with no
 * message, when there are not so many to be had: source_read() then tells why. Ask no more then. */
bool read_ahead_take(struct read_ahead *ahead, uint8_t **memory);
