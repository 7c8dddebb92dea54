#include "report/input/perf/events.h"

#include "common/text.h"
#include "report/input/perf/event_name.h"

enum { CPU_CLOCK = 0, TASK_CLOCK = 1, CLOCK_OF_THE_WALL = 0 };

/* A big-endian compiler fills bit fields from the top of each byte. */
static uint64_t take_flags(struct cursor *c)
{
    bool from_top = c->swap != machine_is_big_endian();
    uint64_t flags = 0;

    for (unsigned byte = 0; byte < 8; byte++) {
        unsigned bits = cursor_u8(c);
        for (unsigned bit = 0; bit < 8; bit++)
            flags |= (uint64_t)(bits >> (from_top ? 7 - bit : bit) & 1) << (8 * byte + bit);
    }
    if (from_top && count_bits(flags & ATTR_PRECISE_MASK) == 1)
        flags ^= ATTR_PRECISE_MASK; /* That two-bit number has its top bit first. */
    return flags;
}

struct attr attr_decode(struct span bytes, bool swap)
{
    struct cursor c = cursor_over(bytes, swap);
    struct attr attr = {0};

    attr.type = cursor_u32(&c);
    attr.size = cursor_u32(&c);
    attr.config = cursor_u64(&c);
    attr.period = cursor_u64(&c);
    attr.sample_type = cursor_u64(&c);
    attr.read_format = cursor_u64(&c);
    attr.flags = take_flags(&c);
    attr.wakeup = cursor_u32(&c);
    attr.breakpoint_type = cursor_u32(&c);
    attr.config1 = cursor_u64(&c);
    attr.config2 = cursor_u64(&c);
    attr.branch_sample_type = cursor_u64(&c);
    attr.user_registers = cursor_u64(&c);
    attr.user_stack_size = cursor_u32(&c);
    attr.clock_id = (int32_t)cursor_u32(&c);
    attr.interrupt_registers = cursor_u64(&c);
    attr.aux_watermark = cursor_u32(&c);
    attr.max_stack = cursor_u16(&c);
    attr.reserved2 = cursor_u16(&c);
    attr.aux_sample_size = cursor_u32(&c);
    attr.reserved3 = cursor_u32(&c);
    attr.signal_data = cursor_u64(&c);
    return attr;
}

struct attr attr_take(struct cursor *c)
{
    struct cursor ahead = *c;

    cursor_skip(&ahead, offsetof(struct attr, size));
    uint32_t size = cursor_u32(&ahead); /* The very first attrs say 0. */
    return attr_decode(cursor_take(c, MAX(size, ATTR_SIZE_MIN)), c->swap);
}

static bool periods_are_time(const struct attr *attr)
{
    bool has_period = (attr->sample_type & SAMPLE_PERIOD) || !(attr->flags & ATTR_FREQ);
    return has_period && attr->type == TYPE_SOFTWARE &&
           (attr->config == CPU_CLOCK || attr->config == TASK_CLOCK);
}

static size_t trailer_id_from_end(const struct attr *attr)
{
    if (attr->sample_type & SAMPLE_IDENTIFIER)
        return 8;
    if (!(attr->sample_type & SAMPLE_ID))
        return 0;
    return 8 + 8 * (size_t)count_bits(attr->sample_type & (SAMPLE_STREAM_ID | SAMPLE_CPU));
}

bool event_table_add(struct event_table *table, const struct attr *attr,
                     struct recording_info *info)
{
    int time_offset = sample_time_offset(attr);
    size_t time_end = time_offset < 0 ? SIZE_MAX : RECORD_HEADER_SIZE + (size_t)time_offset + 8;

    if (table->all.count == EVENTS_MAX)
        return false;
    table->common_time_end =
        table->all.count == 0 || time_end == table->common_time_end ? time_end : SIZE_MAX;
    if (table->all.count == 0) {
        /* Recorders keep the id in one place for all events, or none could be told apart. */
        table->id_offset = sample_id_offset(attr);
        table->trailer_id = trailer_id_from_end(attr);
    }
    vec_push(&table->all, (struct event){
                              .attr = *attr,
                              .number = (uint32_t)info->events.count,
                              .time_offset = time_offset,
                              .trailer_size = trailer_size(attr),
                              .plain = plain_layout_of(attr->sample_type),
                          });

    struct buffer name = {0};
    event_name_of_attr(attr, &name);
    vec_push(&info->events, (struct recorded_event){
                                .name = recording_info_keep(info, buffer_text(&name)),
                                .attr = *attr,
                                .in_nanoseconds = periods_are_time(attr),
                            });
    buffer_deinit(&name);

    if ((attr->flags & ATTR_USE_CLOCK_ID) && attr->clock_id == CLOCK_OF_THE_WALL)
        info->has_wall_clock = true;
    return true;
}

void event_table_add_id(struct event_table *table, size_t event, uint64_t id)
{
    if (event < table->all.count)
        key_map_add(&table->event_of_id, id, 0, (uint32_t)event);
}

void event_table_deinit(struct event_table *table)
{
    vec_deinit(&table->all);
    key_map_deinit(&table->event_of_id);
}

void event_set_name(struct event *event, const char *name, struct recording_info *info)
{
    static const char delays[] = "sched:sched_stat_"; /* These give their delay as the period. */
    struct recorded_event *recorded = &info->events.items[event->number];

    name += strspn(name, " ");
    if (!*name)
        return;
    event->named = true;
    recorded->name = recording_info_keep(info, name);

    bool is_perf_off_cpu = strcmp(name, "offcpu-time") == 0;
    event->describes_sleeper = is_perf_off_cpu && (event->attr.sample_type & SAMPLE_RAW);
    if (event->describes_sleeper)
        recorded->attr.sample_type |= SAMPLE_IP | SAMPLE_TID | SAMPLE_PERIOD | SAMPLE_CALLCHAIN;
    recorded->is_preemption = strcmp(name, "preempted") == 0 && event->attr.type == TYPE_SOFTWARE;
    event->weighs_past_wait =
        is_perf_off_cpu || strcmp(name, "off-cpu") == 0 || recorded->is_preemption;
    info->weighs_waits |= event->weighs_past_wait;
    recorded->in_nanoseconds |=
        event->weighs_past_wait ||
        (starts_with(name, delays) && (event->attr.sample_type & SAMPLE_PERIOD));
}
