#include "record/sampler/bystanders.h"

enum { COMMON_FLAGS_AT = 2 }; /* In the raw data of any tracepoint. */

bool bystander_record_is_news(const struct tasks *tasks, struct span record, bool follows_children)
{
    struct record_header header = header_at(record.data);

    if (header.type == RECORD_SWITCH_CPU_WIDE)
        return header.misc & MISC_SWITCH_OUT;
    if (header.type == RECORD_LOST)
        return true;
    const struct task *task =
        tasks_find(tasks, (int32_t)load_u32(record.data + record.size - TRAILER_TID_AT));
    return !task || !task->origin || (!follows_children && task->origin != task->tid);
}

bool wake_up_concerns(const struct tasks *tasks, const struct event *event,
                      const struct sample *sample)
{
    struct span tid = span_part(sample->raw, event->woken_at, sizeof(int32_t));
    const struct task *task = tid.data ? tasks_find(tasks, (int32_t)load_u32(tid.data)) : NULL;

    return task && task->origin && !task->exit;
}

bool wake_up_is_interrupt(const struct sample *sample)
{
    return sample->raw.size > COMMON_FLAGS_AT &&
           (sample->raw.data[COMMON_FLAGS_AT] & TRACED_IN_INTERRUPT);
}
