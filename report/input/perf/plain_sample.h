/* The quick way through most samples: those that have only fields at fixed places, and maybe a call
 * chain behind them. */
#pragma once

#include "common/perf/sample.h"

/* Offsets in the body, or -1. */
struct plain_layout {
    bool applies;
    int ip, task, time, id, cpu, period, chain;
    size_t size; /* Up to the addresses of the chain. */
};

struct plain_layout plain_layout_of(uint64_t sample_type);

/* Like sample_decode(), but it leaves alone the fields that the layout does not have. */
static inline bool plain_sample_decode(const struct plain_layout *at, struct span body,
                                       struct sample *sample)
{
    if (UNLIKELY(body.size < at->size))
        return false;
    if (at->chain >= 0) {
        uint64_t depth = load_u64(body.data + at->chain);
        if (UNLIKELY(depth > (body.size - at->size) / 8))
            return false;
        sample->chain = (struct words){body.data + at->size, (size_t)depth};
    }
    if (at->ip >= 0)
        sample->ip = load_u64(body.data + at->ip);
    if (at->task >= 0) {
        sample->pid = (int32_t)load_u32(body.data + at->task);
        sample->tid = (int32_t)load_u32(body.data + at->task + 4);
    }
    if (at->time >= 0)
        sample->time = load_u64(body.data + at->time);
    if (at->id >= 0)
        sample->id = load_u64(body.data + at->id);
    if (at->cpu >= 0)
        sample->cpu = (int32_t)load_u32(body.data + at->cpu);
    if (at->period >= 0)
        sample->period = load_u64(body.data + at->period);
    return true;
}
