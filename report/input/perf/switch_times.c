#include "report/input/perf/switch_times.h"

#include "common/containers/sorted.h"
#include "report/input/perf/hiperf.h"

enum { IDLE_TID = 0 };

static bool is_sched_switch(const struct recorded_event *event)
{
    static const char name[] = "sched:sched_switch";
    size_t length = sizeof name - 1;

    return event->attr.type == TYPE_TRACEPOINT && strncmp(event->name, name, length) == 0 &&
           strchr(":/", event->name[length]);
}

void switch_times_begin(struct switch_times *times, struct perf_file *file)
{
    bool samples_switches = false, names_next_thread = false;

    if (file->info->is_packed) /* Its samples have been weighed. */
        return;
    vec_for_each (struct event, event, &file->events.all) {
        const struct recorded_event *recorded = &file->info->events.items[event->number];
        const struct attr *attr = &event->attr;
        if (!(attr->sample_type & SAMPLE_TIME) || !(attr->sample_type & SAMPLE_TID))
            return;
        event->is_switch =
            is_sched_switch(recorded) ||
            (attr->type == TYPE_SOFTWARE && attr->config == SOFTWARE_CONTEXT_SWITCHES &&
             !recorded->in_nanoseconds && !(attr->sample_type & SAMPLE_READ));
        samples_switches |= event->is_switch;
        names_next_thread |= event->is_switch && recorded->tracepoint;
        times->has_switch_records |= (attr->flags & ATTR_CONTEXT_SWITCH) != 0;
    }
    if (file->features[HIPERF_FEATURE_OFF_CPU].present || file->simpleperf.off_cpu)
        times->weighing = WEIGH_ALL;
    else if (samples_switches && (times->has_switch_records || names_next_thread))
        times->weighing =
            file->recording->settings.switches_stay_counts ? WEIGH_NOTHING : WEIGH_SWITCHES;
    file->info->weighs_waits |= times->weighing == WEIGH_ALL;
}

static void note_sample(struct switch_times *times, const struct perf_file *file,
                        const struct event *event, const struct record *record)
{
    struct cursor body = record_cursor(record);
    struct sample sample;

    if (times->weighing == WEIGH_SWITCHES && !event->is_switch)
        return;
    sample_decode(&event->attr, &body, &sample); /* A short one is reported in its turn. */
    struct switch_mark mark = {record->number, sample.time, event_period(event, &sample),
                               sample.tid, event->is_switch ? MARK_LEAVING : MARK_RUNNING};
    vec_push(&times->marks, mark);

    const struct tracepoint *format = file->info->events.items[event->number].tracepoint;
    if (times->weighing == WEIGH_SWITCHES && !times->has_switch_records && format) {
        const struct field_layout *next = tracepoint_field(format, "next_pid");
        mark.kind = MARK_BACK;
        mark.tid = next ? (int32_t)tracepoint_number(format, next, sample.raw) : IDLE_TID;
        if (mark.tid != IDLE_TID)
            vec_push(&times->marks, mark);
    }
}

void switch_times_note(struct switch_times *times, const struct perf_file *file,
                       const struct record *record)
{
    const struct event *event = event_of_record(&file->events, record);
    uint32_t type = record->header.type;
    struct cursor body = record_cursor(record);
    struct sample trailer;

    if (type == RECORD_SAMPLE && event)
        note_sample(times, file, event, record);
    else if ((type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE) &&
             !(record->header.misc & MISC_SWITCH_OUT) &&
             trailer_decode(&event->attr, &body, &trailer))
        vec_push(&times->marks,
                 (struct switch_mark){record->number, trailer.time, 0, trailer.tid, MARK_BACK});
}

/* A sample comes before the mark that it makes for the next thread. */
static int by_number(const void *a, const void *b)
{
    const struct switch_mark *left = a, *right = b;
    return left->number != right->number ? ORDER(left->number, right->number)
                                         : ORDER(left->kind, right->kind);
}

static int by_thread_and_number(const void *a, const void *b)
{
    const struct switch_mark *left = a, *right = b;
    return left->tid != right->tid ? ORDER(left->tid, right->tid) : by_number(a, b);
}

static int by_thread_and_time(const void *a, const void *b)
{
    const struct switch_mark *left = a, *right = b;
    return left->tid == right->tid && left->time != right->time ? ORDER(left->time, right->time)
                                                                : by_thread_and_number(a, b);
}

/* Returns whether the ends of most waits are known. In a recording of one process they are not,
 * unless it has switch records. */
static bool weigh_marks(struct switch_times *times)
{
    size_t waits = 0, known = 0;

    vec_for_each (struct switch_mark, mark, &times->marks) {
        const struct switch_mark *next = mark == vec_last(&times->marks) ? mark : mark + 1;
        uint64_t gap =
            next->tid == mark->tid && next->time > mark->time ? next->time - mark->time : 0;

        if (times->weighing == WEIGH_ALL) {
            mark->weight = MAX(gap, 1);
        } else if (mark->kind == MARK_LEAVING) {
            bool is_wait = mark->tid != IDLE_TID;
            mark->weight *= is_wait && next->kind == MARK_BACK ? gap : 0;
            waits += is_wait && gap;
            known += mark->weight != 0;
        }
    }
    return times->weighing == WEIGH_ALL || (known && 2 * known >= waits);
}

void switch_times_finish(struct switch_times *times, struct perf_file *file)
{
    vec_sort(&times->marks,
             file->dialect == DIALECT_HIPERF ? by_thread_and_number : by_thread_and_time);
    if (!weigh_marks(times))
        return;
    vec_sort(&times->marks, by_number);

    vec_for_each (struct event, event, &file->events.all) {
        struct recorded_event *recorded = &file->info->events.items[event->number];
        /* Beside switch records, a clock has measured time on the CPU better than gaps would. */
        bool is_exact = recorded->in_nanoseconds && times->has_switch_records;
        event->weighed_by_time = event->is_switch || (times->weighing == WEIGH_ALL && !is_exact);
        recorded->in_nanoseconds |= event->weighed_by_time;
    }
}

uint64_t switch_times_weight(const struct switch_times *times, const struct record *record)
{
    size_t before =
        record->number ? sorted_count_up_to(&times->marks, number, record->number - 1) : 0;
    return before < times->marks.count ? times->marks.items[before].weight : 0;
}

void switch_times_deinit(struct switch_times *times)
{
    vec_deinit(&times->marks);
}
