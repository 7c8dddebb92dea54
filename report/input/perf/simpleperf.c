#include "report/input/perf/simpleperf.h"

#include "report/input/perf/simpleperf_symbols.h"

enum { PROTECTION_OFFSET = 56, PROTECTION_JIT_SYMBOL_FILE = 0x4000 };

/* Each line is NAME,TYPE,CONFIG, in the order of the attrs. A name may hold commas. */
static void apply_event_types(struct perf_file *file, const char *lines)
{
    struct buffer name = {0};

    vec_for_each (struct event, event, &file->events.all) {
        size_t length = strcspn(lines, "\n");
        name.size = 0;
        buffer_put(&name, lines, length);
        lines += length + (lines[length] != '\0');

        char *text = buffer_text(&name), *config = strrchr(text, ',');
        if (!config)
            break;
        *config = '\0';
        char *type = strrchr(text, ',');
        if (type && strtoul(type + 1, NULL, 10) == event->attr.type) {
            *type = '\0';
            event_set_name(event, text, file->info);
        }
    }
    buffer_deinit(&name);
}

void simpleperf_apply_meta(struct perf_file *file, struct cursor *c)
{
    while (cursor_left(c)) {
        const char *key = cursor_string(c);
        const char *value = cursor_string(c);
        if (strcmp(key, "event_type_info") == 0)
            apply_event_types(file, value);
        else if (strcmp(key, "trace_offcpu") == 0)
            file->simpleperf.off_cpu = strcmp(value, "true") == 0;
    }
}

static void apply_event_ids(struct perf_file *file, struct cursor *c)
{
    for (uint64_t count = cursor_u64(c); count && !c->overrun; count--) {
        uint64_t event = cursor_u64(c);
        uint64_t id = cursor_u64(c);
        if (!c->overrun)
            event_table_add_id(&file->events, (size_t)MIN(event, EVENTS_MAX), id);
    }
}

/* A sample may have several, as unwound and as joined to earlier stacks. The last is the best. */
static void apply_callchain(struct perf_file *file, struct cursor *c)
{
    cursor_skip(c, 4); /* Pid. */
    int32_t tid = (int32_t)cursor_u32(c);
    cursor_skip(c, 8); /* Kind. */
    uint64_t time = cursor_u64(c);
    late_chains_add_timed(&file->late_chains, tid, time, c);
}

static void apply_tracing_data(struct perf_file *file, struct cursor *c)
{
    struct cursor data = cursor_over(cursor_take(c, cursor_u32(c)), c->swap);

    perf_file_add_tracing_data(file, &data);
    c->overrun |= data.overrun;
}

static void apply_split(struct perf_file *file, struct cursor *c)
{
    c->overrun = file->simpleperf.joined.size + cursor_left(c) > PART_SIZE_MAX;
    if (!c->overrun)
        buffer_put(&file->simpleperf.joined, c->at, cursor_left(c));
}

void simpleperf_apply_record(struct perf_file *file, uint32_t type, struct cursor *c)
{
    static const struct {
        uint32_t type;
        void (*apply)(struct perf_file *file, struct cursor *c);
    } appliers[] = {
        {SIMPLEPERF_KALLSYMS, simpleperf_apply_kallsyms},
        {SIMPLEPERF_BINARY, simpleperf_apply_binary},
        {SIMPLEPERF_SYMBOL, simpleperf_apply_symbol},
        {SIMPLEPERF_SPLIT, apply_split},
        {SIMPLEPERF_EVENT_IDS, apply_event_ids},
        {SIMPLEPERF_CALLCHAIN, apply_callchain},
        {SIMPLEPERF_TRACING_DATA, apply_tracing_data},
        {RECORD_HEADER_TRACING_DATA, apply_tracing_data},
    };
    bool joined = type == SIMPLEPERF_SPLIT_END;

    if (file->dialect == DIALECT_PERF)
        perf_file_set_dialect(file, DIALECT_SIMPLEPERF);
    if (joined) {
        *c = cursor_over(buffer_span(&file->simpleperf.joined), c->swap);
        type = cursor_u32(c);
        cursor_skip(c, 4); /* Its size. */
        file->simpleperf.joined.size = 0;
    }
    for (size_t i = 0; i < COUNT_OF(appliers); i++)
        if (appliers[i].type == type && !(joined && type == SIMPLEPERF_SPLIT))
            appliers[i].apply(file, c);
}

bool simpleperf_is_jit_map(const struct record *record)
{
    struct cursor c = record_cursor(record);

    cursor_skip(&c, PROTECTION_OFFSET);
    return record->header.type == RECORD_MMAP2 && (cursor_u32(&c) & PROTECTION_JIT_SYMBOL_FILE);
}
