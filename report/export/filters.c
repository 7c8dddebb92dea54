#include "report/export/filters.h"

#include <inttypes.h>

enum { FRACTION_DIGITS = 9 };

static void put_option(struct buffer *text, const char *option)
{
    buffer_format(text, "%s--%s ", text->size ? " " : "", option);
}

static void put_names(struct buffer *text, const char *option, const cli_list *names)
{
    vec_for_each (const char *const, name, names) {
        put_option(text, option);
        buffer_format(text, "%s", *name);
    }
}

static void put_numbers(struct buffer *text, const char *option, const number_list *numbers)
{
    vec_for_each (const struct number_range, range, numbers) {
        if (range == numbers->items)
            put_option(text, option);
        buffer_format(text, "%s%" PRId64, range == numbers->items ? "" : ",", range->first);
        if (range->last != range->first)
            buffer_format(text, "-%" PRId64, range->last);
    }
}

static void put_time(struct buffer *text, struct time_limit limit)
{
    if (!limit.given)
        return;
    uint64_t fraction = limit.nanoseconds % NANOSECONDS_PER_SECOND;
    int digits = FRACTION_DIGITS;
    for (; fraction && fraction % 10 == 0; digits--)
        fraction /= 10;
    buffer_format(text, "%s%" PRIu64, limit.from_start ? "+" : "",
                  limit.nanoseconds / NANOSECONDS_PER_SECOND);
    if (fraction)
        buffer_format(text, ".%0*" PRIu64, digits, fraction);
}

void filters_describe(struct buffer *text, const struct filter_settings *settings)
{
    put_names(text, "comm", &settings->comms);
    put_numbers(text, "pid", &settings->pids);
    put_numbers(text, "tid", &settings->tids);
    put_numbers(text, "cpu", &settings->cpus);
    put_names(text, "dso", &settings->dsos);
    put_names(text, "symbol", &settings->symbols);
    if (settings->time.first.given || settings->time.last.given) {
        put_option(text, "time");
        put_time(text, settings->time.first);
        if (settings->time.last.given)
            buffer_put_u8(text, ',');
        put_time(text, settings->time.last);
    }
}
