/* Which samples count. */
#pragma once

#include "common/cli.h"
#include "report/input/time_window.h"
#include "report/names/pattern.h"
#include "report/profile/profile.h"

struct number_range {
    int64_t first, last;
};

typedef VEC(struct number_range) number_list;

struct time_limit {
    bool given, from_start; /* From the recording's first sample, not from its clock's zero. */
    uint64_t nanoseconds;
};

struct time_range {
    struct time_limit first, last;
};

/* An empty list lets all pass; otherwise one match is enough. A name is as typed, and may be
 * several with commas between. */
struct filter_settings {
    cli_list events, comms, dsos, symbols;
    number_list pids, tids, cpus;
    struct time_range time;
    bool sums_clusters; /* Without `events`, an event that each cluster counts is one. */
};

/* Setters for struct cli_option. */
bool filter_add_numbers(void *field, const char *value, const char *option); /* number_list */
bool filter_set_time(void *field, const char *value, const char *option);    /* time_range */
void filter_settings_deinit(struct filter_settings *settings);

/* One item of --symbol. It chooses the functions that it fits best, so that an exact name never
 * brings others with it. */
struct symbol_item {
    struct name_pattern pattern;
    VEC(uint8_t) fits; /* An enum name_fit for each function. */
    enum name_fit best;
};

/* It remembers its answers, so that names are compared once for each thread and function. */
struct filter {
    const struct filter_settings *settings;
    const struct profile *profile;
    VEC(bool) threads, functions;
    VEC(struct symbol_item) symbols;
};

/* "cycles" also matches "cycles:u", and each cluster's cycles. */
bool filter_passes_event(const struct filter *filter, const char *name);
/* Whether it asks for the sum that this cluster's event is a part of. */
bool filter_names_sum(const struct filter *filter, const char *event);
bool filter_passes_task(const struct filter *filter, const struct thread *thread);
/* The same for one of the profile. */
bool filter_passes_thread(struct filter *filter, uint32_t thread);
bool filter_passes_cpu(const struct filter *filter, int32_t cpu);
/* What --time lets pass, in a recording that begins at `start`. */
struct time_window filter_window(const struct filter *filter, uint64_t start);
/* A binary matches by path or file name. */
bool filter_passes_function(struct filter *filter, uint32_t function);
/* Whether a function that has no frames yet could still put out one that passes now. */
bool filter_is_unsettled(struct filter *filter);
/* A line on the items of --symbol that fit no function, with the nearest names. NULL if there are
 * none. The caller frees it. */
char *filter_describe_misses(const struct filter *filter);
void filter_deinit(struct filter *filter);

static inline bool filter_selects_functions(const struct filter *filter)
{
    return filter->settings->dsos.count || filter->settings->symbols.count;
}

/* By thread, CPU or time. */
bool filter_selects_samples(const struct filter *filter);
