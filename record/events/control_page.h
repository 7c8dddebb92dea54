/* The first page of an event's mapping: struct perf_event_mmap_page, which an old SDK's headers
 * have only a part of. */
#pragma once

#include <stdatomic.h>

#include "common/cursor.h"

/* Counts of bytes that only grow. The kernel writes `head`, and we write `tail`. Each is a u64,
 * but ARMv5 has no atomic access of that size, and no ring is so large that it would need one. */
struct positions {
    _Atomic uint32_t head[2], tail[2];
};

struct control_page {
    uint32_t version, compatible_version;
    _Atomic uint32_t sequence; /* It changes when the fields up to `time_mask` do. */
    uint32_t index;
    uint64_t offset, time_enabled, time_running, capabilities;
    uint16_t counter_width, time_shift;
    uint32_t time_multiplier;
    uint64_t time_offset, time_zero;
    uint32_t size, reserved;
    uint64_t time_cycles, time_mask;
    uint8_t padding[928];

    struct positions data;
    uint64_t data_offset, data_size;
    struct positions aux;
    uint64_t aux_offset, aux_size;
};

enum { PAGE_HAS_TIME_ZERO = 1 << 4, PAGE_HAS_SHORT_TIME = 1 << 5 };

/* The bytes before the result may be read: this pairs with the kernel's barrier before it moves
 * the head. `tail` supplies the upper half. */
static inline uint64_t positions_head(struct positions *positions, uint64_t tail)
{
    uint32_t low =
        atomic_load_explicit(&positions->head[machine_is_big_endian()], memory_order_acquire);
    return tail + (uint32_t)(low - (uint32_t)tail);
}

/* How many bytes wait. Any thread may ask. */
static inline uint32_t positions_fill(struct positions *positions)
{
    uint32_t tail = positions->tail[machine_is_big_endian()];
    return positions->head[machine_is_big_endian()] - tail;
}

/* Our reads of the bytes before `tail` end before the kernel may overwrite them. */
static inline void positions_release(struct positions *positions, uint64_t tail)
{
    bool big_endian = machine_is_big_endian();

    atomic_store_explicit(&positions->tail[!big_endian], (uint32_t)(tail >> 32),
                          memory_order_relaxed);
    atomic_store_explicit(&positions->tail[big_endian], (uint32_t)tail, memory_order_release);
}
