#include "report/export/time_span.h"

struct time_span time_span_of(const struct analysis *analysis)
{
    uint64_t first = UINT64_MAX, last = 0;
    vec_for_each (const struct moment, moment, &analysis->profile.timeline) {
        first = MIN(first, moment->time);
        last = MAX(last, moment->time + (moment->is_wait ? moment->period : 0));
    }
    /* Without waits, a schedule adds nothing that is worth the room. */
    if (analysis->schedule.threads.count) {
        first = MIN(first, analysis->schedule.start);
        last = MAX(last, analysis->schedule.end);
    }
    if (first > last)
        return (struct time_span){0};

    const struct recording_info *info = recording_info(analysis->recordings.items[0]);
    bool dated = info->has_wall_clock && analysis->recordings.count == 1;
    return (struct time_span){first, last - first,
                              dated ? first + (uint64_t)info->wall_clock_offset : 0};
}
