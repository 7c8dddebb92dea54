#include "report/run/record_line.h"

#include "common/memory.h"
#include "report/host/host.h"

bool record_line_add(void *field, const char *value, const char *option)
{
    struct record_line *line = field;

    vec_push(&line->words, xstrdup(option));
    if (value)
        vec_push(&line->words, xstrdup(host_as_typed(value)));
    return true;
}

bool record_line_add_target(void *field, const char *value, const char *option)
{
    ((struct record_line *)field)->has_target = true;
    return record_line_add(field, value, option);
}

bool record_line_add_events(void *field, const char *value, const char *option)
{
    ((struct record_line *)field)->has_events = true;
    return record_line_add(field, value, option);
}

bool record_line_add_mode(void *field, const char *value, const char *option)
{
    ((struct record_line *)field)->prints_text = true;
    return record_line_add(field, value, option);
}

bool record_line_add_attached(void *field, const char *value, const char *option)
{
    vec_push(&((struct record_line *)field)->words, xformat("%s%s", option, value ? value : ""));
    return true;
}
