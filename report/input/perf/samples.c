#include "report/input/perf/samples.h"

#include "report/input/perf/hiperf.h"

/* The bit fields of perf_branch_entry: mispred, predicted, in_tx, abort, cycles, type, spec,
 * new_type, priv, reserved. */
static const uint8_t branch_flag_widths[] = {1, 1, 1, 1, 16, 4, 2, 4, 3, 31};

/* Big-endian compilers fill them from the top, and little-endian ones from the bottom. */
static uint64_t mirror_branch_flags(uint64_t flags)
{
    uint64_t mirrored = 0;
    unsigned low = 0;

    for (size_t i = 0; i < COUNT_OF(branch_flag_widths); low += branch_flag_widths[i++]) {
        unsigned width = branch_flag_widths[i], high = 64 - low - width;
        unsigned from = machine_is_big_endian() ? low : high;
        mirrored |= (flags >> from & (BIT(width) - 1)) << (low + high - from);
    }
    return mirrored;
}

static void swap_arrays(struct sample *sample, size_t record_size, struct buffer *storage)
{
    struct words *arrays[] = {&sample->chain,
                              &sample->read,
                              &sample->branches,
                              &sample->branch_counters,
                              &sample->user_registers.values,
                              &sample->interrupt_registers.values};

    storage->size = 0;
    uint8_t *to = buffer_extend(storage, record_size);
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        struct words from = *arrays[i];
        arrays[i]->data = to;
        for (size_t k = 0; k < from.count; k++, to += 8) {
            uint64_t word = swap_u64(words_at(from, k));
            if (arrays[i] == &sample->branches && k % 3 == 2)
                word = mirror_branch_flags(word);
            memcpy(to, &word, sizeof word);
        }
    }
}

/* Linux perf's --off-cpu samples the thread that makes room, and has the one that slept, with its
 * time and stack, in the raw data. */
static void take_sleeper(struct cursor raw, struct entry *entry)
{
    struct sample *sample = &entry->sample;

    entry->mode = MODE_USER;
    sample->pid = (int32_t)cursor_u32(&raw);
    sample->tid = (int32_t)cursor_u32(&raw);
    sample->period = cursor_u64(&raw);
    struct span chain = cursor_take_array(&raw, cursor_u64(&raw), 8);
    sample->chain = (struct words){chain.data, chain.size / 8};
    sample->raw = (struct span){0};

    struct cursor innermost = cursor_over(chain, raw.swap);
    cursor_skip(&innermost, 8); /* Its context. */
    sample->ip = cursor_u64(&innermost);
}

bool samples_decode(struct samples *samples, const struct perf_file *file,
                    const struct event *event, const struct record *record, struct entry *entry)
{
    struct cursor body = record_cursor(record);
    struct sample *sample = &entry->sample;

    entry->mode = record->header.misc & MISC_MODE_MASK;
    if (UNLIKELY(file->dialect == DIALECT_HIPERF && !record->swap))
        return hiperf_decode_sample(&file->hiperf, &event->attr, &body, sample, &samples->chain,
                                    &entry->mode);
    if (!sample_decode(&event->attr, &body, sample))
        return false;
    if (UNLIKELY(event->describes_sleeper))
        take_sleeper(cursor_over(sample->raw, record->swap), entry);
    if (UNLIKELY(record->swap))
        swap_arrays(sample, record->body.size, &samples->swapped);
    return true;
}

static uint64_t growth_of_counter(struct samples *samples, uint64_t id, int32_t tid, uint64_t total)
{
    uint64_t *latest = key_map_at(&samples->totals, id, (uint32_t)tid, 0);
    uint64_t before = *latest;

    *latest = total;
    return total >= before ? total - before : total;
}

/* The record holds running totals. As in Linux perf, a counter that stood still gets no sample. */
static void share_among_counters(struct samples *samples, const struct perf_file *file,
                                 const struct event *sampled, const struct sample *sample)
{
    uint64_t format = sampled->attr.read_format;
    size_t times = count_bits(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    bool group = format & READ_GROUP;
    size_t id_distance = group ? 1 : 1 + times;
    size_t stride = id_distance + (format & READ_LOST ? 2 : 1);
    int32_t tid = sampled->attr.flags & ATTR_INHERIT ? sample->tid : 0;

    for (size_t at = group ? 1 + times : 0; at + id_distance < sample->read.count; at += stride) {
        uint64_t id = words_at(sample->read, at + id_distance);
        const struct event *member = group ? event_table_find(&file->events, id) : sampled;
        uint64_t growth = growth_of_counter(samples, id, tid, words_at(sample->read, at));
        if (member == sampled && file->dialect == DIALECT_HIPERF)
            growth = sample->period; /* There the counters only ride along. */
        if (member && growth)
            vec_push(&samples->shares, (struct share){member->number, growth});
    }
}

/* hiperf adds the time off the CPU to each of the other events. */
static void share_among_others(struct samples *samples, const struct perf_file *file,
                               uint64_t period)
{
    vec_for_each (const struct event, other, &file->events.all)
        if (!other->is_switch)
            vec_push(&samples->shares, (struct share){other->number, period});
}

/* A timer fires at most once a tick, but its samples still claim the period that was asked for. */
static uint64_t least_period(const struct perf_file *file, const struct event *event)
{
    bool is_timer = event->attr.type == TYPE_SOFTWARE && event->attr.config <= SOFTWARE_TASK_CLOCK;
    return is_timer ? file->tick : 0;
}

static bool is_plain(const struct perf_file *file, const struct event *event)
{
    return event->plain.applies && !event->weighed_by_time && !event->weighs_past_wait &&
           !file->swap && file->dialect != DIALECT_HIPERF && !file->late_chains.expected &&
           !least_period(file, event) && !file->info->is_packed;
}

/* Linux perf dates its off-CPU totals at the end of time. */
static enum wait_span span_of(const struct event *event, uint64_t time)
{
    if (event->weighs_past_wait)
        return time && time <= INT64_MAX ? SPAN_ENDS : SPAN_UNDATED;
    return event->is_switch && event->weighed_by_time ? SPAN_STARTS : SPAN_NONE;
}

static enum wait_span packed_span(const struct perf_file *file, const struct sample *sample)
{
    enum wait_span span = packed_tag_decode(sample->transaction).span;
    bool stays_count = file->recording->settings.switches_stay_counts && !file->info->weighs_waits;

    return span == SPAN_STARTS && stays_count ? SPAN_NONE : span;
}

static const char *packed_remarks(const struct perf_file *file, const struct entry *entry)
{
    struct span raw = entry->sample.raw;
    bool has_text = raw.size && raw.data[0] && memchr(raw.data, 0, raw.size);

    return has_text && file->info->events.items[entry->event].has_remarks ? (const char *)raw.data
                                                                          : NULL;
}

/* The first and the last sample always come this way. */
static void note_time(struct recording_info *info, uint64_t time)
{
    if (time == 0 || time > INT64_MAX)
        return;
    info->first_time = info->first_time ? MIN(info->first_time, time) : time;
    info->last_time = MAX(info->last_time, time);
}

bool samples_begin(struct samples *samples, struct perf_file *file,
                   const struct switch_times *times, const struct record *record,
                   struct entry *entry)
{
    const struct event *event = event_of_record(&file->events, record);

    samples->shares.count = samples->shares_given = 0;
    if (UNLIKELY(!event)) {
        perf_file_ignore(file, record->offset, "sample, of no known event,");
        return false;
    }
    entry->kind = ENTRY_SAMPLE;
    entry->event = event->number;
    if (UNLIKELY(!samples_decode(samples, file, event, record, entry)))
        return perf_file_malformed(file, record->offset, "a sample is too short for its fields");
    samples->plain_event = is_plain(file, event) ? event->number + 1 : 0;

    entry->sample.period = MAX(event_period(event, &entry->sample), least_period(file, event));
    if (UNLIKELY(file->late_chains.expected) && file->dialect != DIALECT_HIPERF)
        late_chains_complete(&file->late_chains, &entry->sample, &samples->chain);
    note_time(file->info, entry->sample.time);
    entry->span = file->info->is_packed ? packed_span(file, &entry->sample)
                                        : span_of(event, entry->sample.time);
    if (UNLIKELY(file->info->is_packed))
        entry->remarks = packed_remarks(file, entry);

    if (UNLIKELY(event->weighed_by_time)) {
        entry->sample.period = switch_times_weight(times, record);
        if (event->is_switch && file->dialect == DIALECT_HIPERF && times->weighing == WEIGH_ALL)
            share_among_others(samples, file, entry->sample.period);
        samples_next(samples, entry);
    } else if (UNLIKELY(entry->sample.read.count) && (event->attr.read_format & READ_ID)) {
        share_among_counters(samples, file, event, &entry->sample);
        return samples_next(samples, entry);
    }
    return true;
}

void samples_deinit(struct samples *samples)
{
    vec_deinit(&samples->shares);
    buffer_deinit(&samples->chain);
    buffer_deinit(&samples->swapped);
    key_map_deinit(&samples->totals);
}
