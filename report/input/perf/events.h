/* The attrs of a perf.data, and which of them a record belongs to. Zeroed storage has none. */
#pragma once

#include "common/containers/key_set.h"
#include "report/input/perf/plain_sample.h"
#include "report/input/perf/record.h"
#include "report/input/recording_info.h"

enum { ATTR_SIZE_MIN = 64, EVENTS_MAX = 16384 };

struct event {
    struct attr attr;
    uint32_t number; /* In recording_info.events, which a decoded trace adds to as well. */
    bool named;      /* By the recording, rather than after its type and config. */
    int time_offset; /* In the body of its samples, or -1. */
    size_t trailer_size;
    struct plain_layout plain;
    bool describes_sleeper;          /* See take_sleeper(). */
    bool weighs_past_wait;           /* Its period is a wait that ends with the sample. */
    bool is_switch, weighed_by_time; /* See switch_times.h. */
};

struct event_table {
    VEC(struct event) all;
    KEY_MAP(uint32_t) event_of_id;
    int id_offset;          /* In the body of any sample, or -1. */
    size_t common_time_end; /* In a whole sample of any event, or SIZE_MAX if they differ. */
    size_t trailer_id;      /* How far from the end of other records their id lies, or 0. */
};

/* From `bytes` of any length: what is missing is zero, and what we do not know is ignored. */
struct attr attr_decode(struct span bytes, bool swap);
/* One that has its own size in it. */
struct attr attr_take(struct cursor *c);

/* False, with no message, past EVENTS_MAX. */
bool event_table_add(struct event_table *table, const struct attr *attr,
                     struct recording_info *info);
void event_table_add_id(struct event_table *table, size_t event, uint64_t id);
void event_table_deinit(struct event_table *table);

/* A blank name changes nothing. */
void event_set_name(struct event *event, const char *name, struct recording_info *info);

static inline uint64_t event_period(const struct event *event, const struct sample *sample)
{
    bool stored = (event->attr.sample_type & SAMPLE_PERIOD) || event->describes_sleeper;
    return stored ? sample->period : event->attr.period;
}

static inline struct event *event_table_find(const struct event_table *table, uint64_t id)
{
    const uint32_t *event = key_map_find(&table->event_of_id, id, 0);
    return event ? &table->all.items[*event] : NULL;
}

/* For a record of the kernel's, once the table has an event. NULL for a sample with a stray id. */
static inline const struct event *event_of_record(const struct event_table *table,
                                                  const struct record *record)
{
    const struct event *first = table->all.items;
    if (table->all.count == 1 || table->event_of_id.count == 0)
        return first;

    bool is_sample = record->header.type == RECORD_SAMPLE;
    uint64_t id = record_word(record, is_sample ? (size_t)table->id_offset
                                                : record->body.size - table->trailer_id);
    const struct event *event = event_table_find(table, id);
    /* What a recorder makes up has id 0, or no trailer at all. */
    return event || (is_sample && id) ? event : first;
}

/* False if the record carries no time. */
static inline bool event_time_of_record(const struct event_table *table,
                                        const struct record *record, uint64_t *time)
{
    const struct event *event = event_of_record(table, record);
    if (!event || event->time_offset < 0)
        return false;
    if (LIKELY(record->header.type == RECORD_SAMPLE)) {
        *time = record_word(record, (size_t)event->time_offset);
        return true;
    }
    size_t time_in_trailer = event->attr.sample_type & SAMPLE_TID ? 8 : 0;
    *time = record_word(record, record->body.size - event->trailer_size + time_in_trailer);
    return event->trailer_size != 0;
}
