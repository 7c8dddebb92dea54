#include "report/schedule/delays.h"

#include "common/containers/sorted.h"

/* Delays that agree in this many leading bits share a bin. */
enum { BITS_KEPT = 8 };

static uint64_t bin_width(uint64_t delay)
{
    uint64_t width = 1;

    for (uint64_t rest = delay >> BITS_KEPT; rest; rest >>= 1)
        width *= 2;
    return width;
}

void delays_add(struct delays *delays, uint64_t delay)
{
    uint64_t least = delay & ~(bin_width(delay) - 1);
    size_t place = sorted_count_up_to(&delays->bins, least, least);

    if (place && delays->bins.items[place - 1].least == least) {
        delays->bins.items[place - 1].count++;
    } else {
        vec_push(&delays->bins, (struct delay_bin){0});
        struct delay_bin *bin = &delays->bins.items[place];
        memmove(bin + 1, bin, (delays->bins.count - 1 - place) * sizeof *bin);
        *bin = (struct delay_bin){least, 1};
    }
    delays->count++;
    delays->worst = MAX(delays->worst, delay);
}

uint64_t delays_percentile(const struct delays *delays, unsigned percent)
{
    uint64_t rank = (delays->count * percent + 99) / 100, seen = 0;

    vec_for_each (const struct delay_bin, bin, &delays->bins) {
        seen += bin->count;
        if (seen >= rank && rank < delays->count)
            return MIN(bin->least + bin_width(bin->least) / 2, delays->worst);
    }
    return delays->worst;
}

void delays_deinit(struct delays *delays)
{
    vec_deinit(&delays->bins);
}
