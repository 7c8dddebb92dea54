/* Waits in words, for every output that people read. Names go in as they are: escape the result. */
#pragma once

#include "common/buffer.h"
#include "report/schedule/schedule.h"

struct storyteller {
    const struct schedule *schedule;
    const struct profile *profile;
    bool full_names;
    KEY_MAP(int32_t) name_owners; /* The tid that a name alone stands for, or -1 if it is shared. */
    struct buffer text;
};

void storyteller_init(struct storyteller *teller, const struct schedule *schedule,
                      const struct profile *profile, bool full_names);
void storyteller_deinit(struct storyteller *teller);

/* Each result lasts until the next call. */

/* "motor waited 118 ms at +0.300 s in read_table, for a futex, until saver woke it from save" */
const char *story_of_wait(struct storyteller *teller, const struct wait *wait);
/* "saver had itself waited 110 ms of that in save, for a CPU, while hog ran 110 ms" */
const char *story_of_cause(struct storyteller *teller, struct waker waker, struct cause cause);
/* "saver", "a timer", or "" if unknown. */
const char *story_of_waker(struct storyteller *teller, const struct wait *wait);
/* "hog 30.1 ms, kworker/0:1 12 us", or "". */
const char *story_of_rivals(struct storyteller *teller, const struct wait *wait);

enum { DURATION_TEXT_SIZE = 32 };

/* With three digits: "118 ms". Returns `text`. */
char *duration_text(uint64_t duration, char text[DURATION_TEXT_SIZE]);
/* As --time takes it: "+0.300 s". */
char *offset_text(const struct schedule *schedule, uint64_t time, char text[DURATION_TEXT_SIZE]);
