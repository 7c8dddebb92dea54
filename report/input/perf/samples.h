/* Turns a SAMPLE record of any dialect and byte order into plain entries: usually one, but one for
 * each counter of a group. Zeroed storage is ready for use. */
#pragma once

#include "report/input/perf/switch_times.h"

struct share {
    uint32_t event;
    uint64_t period;
};

struct samples {
    VEC(struct share) shares; /* The entries that the latest record makes. */
    size_t shares_given;
    struct buffer chain, swapped;
    uint32_t plain_event; /* Whose plain sample the entry holds, plus one; or 0. */

    KEY_MAP(uint64_t) totals; /* By id, and tid where each thread has its own count. */
};

/* Fills the entry's mode, and its sample as that is stored, but in this machine's byte order and
 * with its chain complete. False, with no message, if the record is too short. */
bool samples_decode(struct samples *samples, const struct perf_file *file,
                    const struct event *event, const struct record *record, struct entry *entry);

/* Fills `entry` with the first of the record's entries. False if it makes none, or on a failure. */
bool samples_begin(struct samples *samples, struct perf_file *file,
                   const struct switch_times *times, const struct record *record,
                   struct entry *entry);

/* A shortcut for samples_begin(), where `entry` holds a plain sample of the same event already. */
static inline bool samples_repeat(const struct samples *samples, const struct perf_file *file,
                                  const struct record *record, struct entry *entry)
{
    const struct event *event = event_of_record(&file->events, record);

    entry->kind = ENTRY_SAMPLE;
    entry->mode = record->header.misc & MISC_MODE_MASK;
    return event && event->number + 1 == samples->plain_event &&
           plain_sample_decode(&event->plain, record->body, &entry->sample);
}

/* Changes `entry` to the next, if there is one. */
static inline bool samples_next(struct samples *samples, struct entry *entry)
{
    if (samples->shares_given == samples->shares.count)
        return false;
    struct share share = samples->shares.items[samples->shares_given++];
    entry->event = share.event;
    entry->sample.period = share.period;
    return true;
}

void samples_deinit(struct samples *samples);
