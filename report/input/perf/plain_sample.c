#include "report/input/perf/plain_sample.h"

struct plain_layout plain_layout_of(uint64_t sample_type)
{
    struct plain_layout layout = {.id = -1};
    int identifier = -1;
    const struct {
        uint64_t bit;
        int *offset;
    } in_order[] = {
        {SAMPLE_IDENTIFIER, &identifier}, {SAMPLE_IP, &layout.ip},
        {SAMPLE_TID, &layout.task},       {SAMPLE_TIME, &layout.time},
        {SAMPLE_ID, &layout.id},          {SAMPLE_CPU, &layout.cpu},
        {SAMPLE_PERIOD, &layout.period},  {SAMPLE_CALLCHAIN, &layout.chain},
    };

    for (size_t i = 0; i < COUNT_OF(in_order); i++) {
        bool present = sample_type & in_order[i].bit;
        *in_order[i].offset = present ? (int)layout.size : -1;
        layout.size += present ? 8 : 0;
        sample_type &= ~in_order[i].bit;
    }
    layout.id = MAX(layout.id, identifier);
    layout.applies = sample_type == 0;
    return layout;
}
