#include "record/sampler/spe_trace.h"

#include "record/system/clock.h"

enum { AUXTRACE_ARM_SPE = 4, CPU_MAP_LIST = 0 };

/* How the trace's time stamps become the times of the other records. */
static void put_time_conversion(struct control_page *page, struct buffer *out)
{
    size_t start = record_begin(out, RECORD_TIME_CONV, 0), body = out->size;
    uint32_t sequence;

    do {
        sequence = atomic_load_explicit(&page->sequence, memory_order_acquire);
        out->size = body;
        buffer_put(out,
                   (uint64_t[]){page->time_shift, page->time_multiplier, page->time_zero,
                                page->time_cycles, page->time_mask},
                   40);
        buffer_put_u8(out, (page->capabilities & PAGE_HAS_TIME_ZERO) != 0);
        buffer_put_u8(out, (page->capabilities & PAGE_HAS_SHORT_TIME) != 0);
        atomic_thread_fence(memory_order_acquire);
    } while (sequence != atomic_load_explicit(&page->sequence, memory_order_relaxed));
    record_end(out, start);
}

void spe_trace_describe(const struct event *spe, const struct rings *rings, struct buffer *out)
{
    put_time_conversion(rings->cpus.items[0].page, out);

    size_t start = record_begin(out, RECORD_AUXTRACE_INFO, 0);
    buffer_put(out, (uint32_t[]){AUXTRACE_ARM_SPE, 0}, 8);
    buffer_put_u64(out, spe->attr.type);
    buffer_put_u64(out, true); /* The rings are those of CPUs, not of threads. */
    record_end(out, start);

    uint16_t count = 0;
    while (count < rings->cpus.count && rings->cpus.items[count].aux.size)
        count++;
    start = record_begin(out, RECORD_CPU_MAP, 0);
    buffer_put_u16(out, CPU_MAP_LIST);
    buffer_put_u16(out, count);
    for (size_t i = 0; i < count; i++)
        buffer_put_u16(out, (uint16_t)rings->cpus.items[i].cpu);
    record_end(out, start);
}

void spe_trace_drain(const struct event *spe, struct rings *rings, struct buffer *out)
{
    for (size_t i = 0; i < rings->cpus.count && rings->cpus.items[i].aux.size; i++) {
        struct ring *aux = &rings->cpus.items[i].aux;
        size_t size = (size_t)MIN(positions_head(aux->positions, aux->tail) - aux->tail, aux->size);
        if (size == 0)
            continue;

        size_t start = record_begin(out, RECORD_AUXTRACE, 0);
        buffer_put(out, (uint64_t[]){ALIGN_UP(size, 8), aux->tail, clock_now()}, 24);
        buffer_put(out,
                   (int32_t[]){(int32_t)i, spe->counters.items[0].tid, rings->cpus.items[i].cpu, 0},
                   16);
        record_end(out, start);
        ring_copy(aux, 0, buffer_extend(out, size), size);
        buffer_put_zeros(out, ALIGN_UP(size, 8) - size); /* Zero is SPE's own padding. */
        aux->tail += size;
        positions_release(aux->positions, aux->tail);
    }
}
