#include "record/events/tracepoints.h"

#include <errno.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"
#include "record/system/files.h"

const char *tracefs_root(void)
{
    /* Before Linux 4.1 it was a part of debugfs. */
    static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    int error = ENOENT;

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        char *events = xformat("%s/events", roots[i]);
        bool readable = access(events, R_OK | X_OK) == 0;
        if (!readable && errno == EACCES)
            error = EACCES;
        free(events);
        if (readable)
            return roots[i];
    }
    errno = error;
    return NULL;
}

const char *tracefs_remedy(int error)
{
    return error == EACCES
               ? "only root may read tracefs; run as root"
               : "tracefs is not mounted; run: mount -t tracefs none /sys/kernel/tracing";
}

static void find_in_system(const char *root, const char *system, const char *pattern,
                           event_list *events)
{
    name_list names = directory_names("%s/events/%s", root, system);

    vec_for_each (char *, name, &names) {
        if (!wildcards_match(pattern, *name))
            continue;
        int64_t id = file_number(-1, "%s/events/%s/%s/id", root, system, *name);
        if (id >= 0)
            vec_push(events, (struct event){
                                 .name = xformat("%s:%s", system, *name),
                                 .kind = EVENT_TRACEPOINT,
                                 .attr = {.type = TYPE_TRACEPOINT, .config = (uint64_t)id},
                                 .tracepoint = xformat("%s/%s", system, *name),
                             });
    }
    vec_free_all(&names);
}

void tracepoints_find(const char *system, const char *name, event_list *events)
{
    const char *root = tracefs_root();
    if (!root)
        return;

    name_list systems = directory_names("%s/events", root);
    vec_for_each (char *, candidate, &systems)
        if (wildcards_match(system, *candidate))
            find_in_system(root, *candidate, name, events);
    vec_free_all(&systems);
}

/* The next line of the form "field:char comm[16]; offset:8; ...", past the common fields. */
static bool take_field(struct span *format, struct span *name, uint32_t *offset)
{
    for (struct span line; text_take_line(format, &line);) {
        text_take_blanks(&line);
        if (!text_take_prefix(&line, "field:"))
            continue;
        struct span declaration = text_take_until(&line, ';');
        text_take(&declaration, text_find_last(declaration, ' ') + 1);
        *name = text_take_until(&declaration, '[');
        text_take_until(&line, ':');
        *offset = line.size ? (uint32_t)strtoul((const char *)line.data, NULL, 10) : 0;
        if (!text_starts_with(*name, "common_"))
            return true;
    }
    return false;
}

static char *read_format(const struct event *event)
{
    char *text = file_text("%s/events/%s/format", tracefs_root(), event->tracepoint);
    return text ? text : xstrdup("");
}

char *tracepoint_list_fields(const struct event *event)
{
    char *format = read_format(event);
    struct buffer list = {0};
    uint32_t offset;

    for (struct span rest = text_of(format), name; take_field(&rest, &name, &offset);)
        buffer_format(&list, "%s%.*s", list.size ? ", " : "", (int)name.size,
                      (const char *)name.data);
    free(format);
    return buffer_text(&list);
}

uint32_t tracepoint_field_offset(const struct event *event, const char *name)
{
    char *format = read_format(event);
    uint32_t offset, found = 0;

    for (struct span rest = text_of(format), field; take_field(&rest, &field, &offset);)
        if (text_equals(field, name))
            found = offset;
    free(format);
    return found;
}

static void put_sized_file(struct buffer *out, const char *folder, const char *name)
{
    struct buffer text = {0};

    file_read(&text, "%s/events/%s/%s", tracefs_root(), folder, name);
    buffer_put_u64(out, text.size);
    buffer_put(out, text.data, text.size);
    buffer_deinit(&text);
}

/* The layout is that of trace-cmd.dat(5), version 6, up to the trace itself. */
void tracepoints_describe(const event_list *events, struct buffer *out)
{
    static const char *const headers[] = {"header_page", "header_event"};
    uint32_t count = 0;

    buffer_put_string(out, "\027\010Dtracing0.6");
    buffer_put_u8(out, machine_is_big_endian());
    buffer_put_u8(out, sizeof(long));
    buffer_put_u32(out, (uint32_t)machine_page_size());
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        buffer_put_string(out, headers[i]);
        put_sized_file(out, ".", headers[i]);
    }
    buffer_put_u32(out, 0); /* Formats of ftrace's own. */

    /* A system may be listed many times, so each tracepoint has an entry to itself. */
    vec_for_each (const struct event, event, events)
        count += event->tracepoint != NULL;
    buffer_put_u32(out, count);
    vec_for_each (const struct event, event, events) {
        if (!event->tracepoint)
            continue;
        buffer_put(out, event->tracepoint, strcspn(event->tracepoint, "/"));
        buffer_put_u8(out, 0);
        buffer_put_u32(out, 1);
        put_sized_file(out, event->tracepoint, "format");
    }
    buffer_put_zeros(out, 4 + 4 + 8); /* No kallsyms, printk formats or command names. */
}
