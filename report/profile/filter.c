#include "report/profile/filter.h"

#include <ctype.h>

#include "common/diag.h"
#include "report/names/pieces.h"
#include "report/names/suggestions.h"
#include "report/profile/clusters.h"

enum { MOST_DIGITS = 10 };

/* Few enough digits that no caller overflows. */
static bool take_integer(const char **at, int64_t *value)
{
    size_t digits = strspn(*at, "0123456789");

    *value = strtoll(*at, NULL, 10);
    *at += digits;
    return digits > 0 && digits <= MOST_DIGITS;
}

static bool take_character(const char **at, char character)
{
    if (**at != character)
        return false;
    ++*at;
    return true;
}

bool filter_add_numbers(void *field, const char *value, const char *option)
{
    const char *at = value;
    bool valid;

    do {
        struct number_range range;
        valid = take_integer(&at, &range.first);
        range.last = range.first;
        if (take_character(&at, '-'))
            valid = valid && take_integer(&at, &range.last) && range.last >= range.first;
        vec_push((number_list *)field, range);
    } while (valid && take_character(&at, ','));

    if (!valid || *at)
        return fail("%s needs numbers such as 1,4-6, not '%s'", option, value);
    return true;
}

/* In integers, since a double cannot hold the nanoseconds of a long uptime. */
static bool take_time(const char **at, struct time_limit *limit)
{
    int64_t seconds;

    *limit = (struct time_limit){.given = **at && **at != ','};
    if (!limit->given)
        return true;
    limit->from_start = take_character(at, '+');
    if (!take_integer(at, &seconds))
        return false;

    limit->nanoseconds = (uint64_t)seconds * NANOSECONDS_PER_SECOND;
    if (take_character(at, '.'))
        for (uint64_t unit = NANOSECONDS_PER_SECOND; isdigit((unsigned char)**at); ++*at)
            limit->nanoseconds += (uint64_t)(**at - '0') * (unit /= 10);
    return true;
}

bool filter_set_time(void *field, const char *value, const char *option)
{
    struct time_range *range = field;
    const char *at = value;

    range->last.given = false;
    if (!take_time(&at, &range->first) ||
        (take_character(&at, ',') && !take_time(&at, &range->last)) || *at)
        return fail("%s needs seconds as script prints them (812.5,813.25) or since the first "
                    "sample (+0.5,+2), not '%s'",
                    option, value);
    if (range->last.given && range->first.from_start == range->last.from_start &&
        range->last.nanoseconds < range->first.nanoseconds)
        return fail("%s %s ends before it starts", option, value);
    return true;
}

void filter_settings_deinit(struct filter_settings *settings)
{
    vec_deinit(&settings->events);
    vec_deinit(&settings->comms);
    vec_deinit(&settings->dsos);
    vec_deinit(&settings->symbols);
    vec_deinit(&settings->pids);
    vec_deinit(&settings->tids);
    vec_deinit(&settings->cpus);
}

static bool number_passes(const number_list *list, int64_t number)
{
    vec_for_each (const struct number_range, range, list)
        if (number >= range->first && number <= range->last)
            return true;
    return list->count == 0;
}

/* The name may hold commas itself, so it is tried at each place where an item could start. */
static bool text_passes(const cli_list *list, const char *name, size_t length)
{
    vec_for_each (const char *const, typed, list) {
        for (const char *item = *typed; item; item = strchr(item, ',')) {
            item += *item == ',';
            if (strncmp(item, name, length) == 0 && (item[length] == ',' || !item[length]))
                return true;
        }
    }
    return list->count == 0;
}

static bool name_passes(const cli_list *list, const char *name)
{
    return text_passes(list, name, strlen(name));
}

/* The whole name, or what comes before any `separator` in it. */
static bool stem_passes(const cli_list *list, const char *name, char separator)
{
    for (const char *end = strchr(name, separator); end; end = strchr(end + 1, separator))
        if (end > name && text_passes(list, name, (size_t)(end - name)))
            return true;
    return name_passes(list, name);
}

bool filter_names_sum(const struct filter *filter, const char *event)
{
    char *sum = filter->settings->events.count ? cluster_sum_name(event) : NULL;
    bool named = sum && stem_passes(&filter->settings->events, sum, ':');

    free(sum);
    return named;
}

bool filter_passes_event(const struct filter *filter, const char *name)
{
    const cli_list *events = &filter->settings->events;
    const char *slash = strrchr(name, '/');

    return stem_passes(events, name, ':') || filter_names_sum(filter, name) ||
           (slash && text_passes(events, name, (size_t)(slash + 1 - name)));
}

bool filter_passes_task(const struct filter *filter, const struct thread *thread)
{
    return name_passes(&filter->settings->comms, thread->comm) &&
           number_passes(&filter->settings->pids, thread->pid) &&
           number_passes(&filter->settings->tids, thread->tid);
}

bool filter_passes_thread(struct filter *filter, uint32_t thread)
{
    const struct thread *threads = filter->profile->threads.items;

    while (filter->threads.count <= thread)
        vec_push(&filter->threads, filter_passes_task(filter, &threads[filter->threads.count]));
    return filter->threads.items[thread];
}

bool filter_passes_cpu(const struct filter *filter, int32_t cpu)
{
    return number_passes(&filter->settings->cpus, cpu);
}

static uint64_t time_of(struct time_limit limit, uint64_t start)
{
    return limit.nanoseconds + (limit.from_start ? start : 0);
}

struct time_window filter_window(const struct filter *filter, uint64_t start)
{
    const struct time_range *range = &filter->settings->time;
    return (struct time_window){range->first.given ? time_of(range->first, start) : 0,
                                range->last.given ? time_of(range->last, start) : UINT64_MAX};
}

/* A comma inside brackets belongs to a name. */
static void split_symbols(struct filter *filter, const char *list)
{
    for (const char *start = list, *at = list; *start; start = at += *at == ',') {
        while (*at && *at != ',')
            at = name_skip_brackets(at) ? name_skip_brackets(at) : at + 1;
        vec_push(&filter->symbols, (struct symbol_item){0});
        name_pattern_init(&vec_last(&filter->symbols)->pattern,
                          (struct span){(const uint8_t *)start, (size_t)(at - start)});
    }
}

static bool binary_passes(const struct filter *filter, const struct function *function)
{
    const struct binary *binary = filter->profile->binaries.items[function->binary];
    return name_passes(&filter->settings->dsos, binary->path) ||
           name_passes(&filter->settings->dsos, binary->name);
}

/* Takes in the profile's new functions. One that fits better than all before voids the answers. */
static void fit_symbols(struct filter *filter)
{
    if (filter->symbols.count == 0)
        vec_for_each (const char *const, list, &filter->settings->symbols)
            split_symbols(filter, *list);

    vec_for_each (struct symbol_item, item, &filter->symbols) {
        while (item->fits.count < filter->profile->functions.count) {
            const struct function *next = &filter->profile->functions.items[item->fits.count];
            enum name_fit fit = binary_passes(filter, next)
                                    ? name_pattern_fit(&item->pattern, next->name)
                                    : FIT_NONE;
            vec_push(&item->fits, (uint8_t)fit);
            if (fit > item->best) {
                item->best = fit;
                filter->functions.count = 0;
            }
        }
    }
}

static bool judge_function(const struct filter *filter, size_t id)
{
    const struct function *function = &filter->profile->functions.items[id];

    vec_for_each (const struct symbol_item, item, &filter->symbols)
        if (item->best != FIT_NONE && item->fits.items[id] == item->best)
            return true;
    /* This also finds a name with a comma that is in no brackets. */
    return binary_passes(filter, function) &&
           stem_passes(&filter->settings->symbols, function->name, '(');
}

bool filter_passes_function(struct filter *filter, uint32_t function)
{
    if (UNLIKELY(filter->functions.count < filter->profile->functions.count)) {
        fit_symbols(filter);
        while (filter->functions.count < filter->profile->functions.count)
            vec_push(&filter->functions, judge_function(filter, filter->functions.count));
    }
    return filter->functions.items[function];
}

bool filter_is_unsettled(struct filter *filter)
{
    fit_symbols(filter);
    vec_for_each (const struct symbol_item, item, &filter->symbols)
        if (item->best == FIT_SHORT)
            return true;
    return false;
}

char *filter_describe_misses(const struct filter *filter)
{
    struct buffer line = {0};
    VEC(const char *) names = {0};

    vec_for_each (const struct function, function, &filter->profile->functions)
        if (filter->symbols.count && function->named && binary_passes(filter, function))
            vec_push(&names, function->name);
    vec_for_each (const struct symbol_item, item, &filter->symbols) {
        if (item->best != FIT_NONE)
            continue;
        buffer_format(&line, "%s%s", line.size ? " or " : "no sampled function matches ",
                      item->pattern.text);
        suggestions_put(&line, &item->pattern, names.items, names.count);
    }
    vec_deinit(&names);
    return line.size ? buffer_text(&line) : NULL;
}

bool filter_selects_samples(const struct filter *filter)
{
    const struct filter_settings *settings = filter->settings;
    return settings->comms.count || settings->pids.count || settings->tids.count ||
           settings->cpus.count || settings->time.first.given || settings->time.last.given;
}

void filter_deinit(struct filter *filter)
{
    vec_for_each (struct symbol_item, item, &filter->symbols) {
        name_pattern_deinit(&item->pattern);
        vec_deinit(&item->fits);
    }
    vec_deinit(&filter->symbols);
    vec_deinit(&filter->threads);
    vec_deinit(&filter->functions);
}
