/* The layouts are in tools/perf/Documentation/perf.data-file-format.txt of Linux. */
#include "record/writer/metadata.h"

#include <sys/utsname.h>

#include "common/perf/extension.h"
#include "common/perf/stream.h"
#include "record/events/tracepoints.h"
#include "record/records.h"
#include "record/system/clock.h"

/* The first of these that /proc/cpuinfo has. arm64 has only a number. */
static void put_cpu_description(struct buffer *out)
{
    static const char *const keys[] = {"model name", "Processor", "CPU part", "cpu"};

    for (size_t i = 0; i < COUNT_OF(keys) && out->size == 0; i++) {
        char *value = file_field(keys[i], "/proc/cpuinfo");
        struct buffer text = {0};
        if (value) {
            buffer_format(&text, "%s%s", strncmp(value, "0x", 2) == 0 ? "CPU part " : "", value);
            stream_put_string(out, buffer_text(&text));
        }
        buffer_deinit(&text);
        free(value);
    }
}

static void describe_machine(struct buffer *features)
{
    struct utsname system = {0};
    struct cpu_set present = machine_present_cpus(), online = machine_online_cpus();

    uname(&system);
    stream_put_string(&features[FEATURE_HOSTNAME], system.nodename);
    stream_put_string(&features[FEATURE_OS_RELEASE], system.release);
    stream_put_string(&features[FEATURE_ARCH], system.machine);
    buffer_put_u32(&features[FEATURE_CPU_COUNT], cpu_set_count(&present));
    buffer_put_u32(&features[FEATURE_CPU_COUNT], cpu_set_count(&online));
    put_cpu_description(&features[FEATURE_CPU_DESCRIPTION]);
    buffer_put_u64(&features[FEATURE_TOTAL_MEMORY], machine_memory() / 1024);
}

static void describe_command_line(char *const *arguments, struct buffer *out)
{
    uint32_t count = 0;

    while (arguments[count])
        count++;
    buffer_put_u32(out, count);
    for (uint32_t i = 0; i < count; i++)
        stream_put_string(out, arguments[i]);
}

/* One moment on both clocks, which gives every sample a time of day. */
static void describe_clock(int clock, struct buffer *features)
{
    struct buffer *out = &features[FEATURE_CLOCK_DATA];
    struct timespec resolution = {0};

    if (clock == CLOCK_PERF)
        return;
    clock_getres(clock, &resolution);
    buffer_put_u64(&features[FEATURE_CLOCK_ID], time_of(resolution));
    buffer_put_u32(out, CLOCK_DATA_VERSION);
    buffer_put_u32(out, (uint32_t)clock);
    buffer_put_u64(out, clock_read(CLOCK_REALTIME));
    buffer_put_u64(out, clock_read(clock));
}

static void describe_pmus(const pmu_list *pmus, struct buffer *out)
{
    if (pmus->count)
        buffer_put_u32(out, (uint32_t)pmus->count);
    vec_for_each (const struct pmu, pmu, pmus) {
        buffer_put_u32(out, pmu->type);
        stream_put_string(out, pmu->name);
    }
}

static void describe_events(struct metadata *metadata, const struct plan *plan)
{
    struct buffer *out = &metadata->features[FEATURE_EVENT_DESCRIPTIONS];

    buffer_put_u32(out, (uint32_t)plan->events.count);
    buffer_put_u32(out, sizeof(struct attr));
    for (size_t i = 0; i < plan->events.count; i++) {
        /* In the file the tracker's records belong to the first event. */
        const uint64_t tracked = ATTR_MMAP | ATTR_MMAP2 | ATTR_MMAP_DATA | ATTR_COMM |
                                 ATTR_COMM_EXEC | ATTR_TASK | ATTR_CONTEXT_SWITCH;
        struct attr attr = plan->events.items[i].attr;
        attr.flags = (attr.flags & ~tracked) | (i == 0 ? plan->tracker.attr.flags & tracked : 0);
        attr.flags &= ~ATTR_CONTEXT_SWITCH;
        attr.flags |= i == 0 && plan->stores_switches ? ATTR_CONTEXT_SWITCH : 0;
        vec_push(&metadata->attrs, attr);

        buffer_put(out, &attr, sizeof attr);
        buffer_put_u32(out, 1);
        stream_put_string(out, plan->events.items[i].name);
        buffer_put_u64(out, stored_id(i));
    }
}

static void describe_groups(const event_list *events, struct buffer *out)
{
    struct buffer groups = {0};
    uint32_t count = 0;

    for (size_t leader = 0, size; leader < events->count; leader += size) {
        size = event_list_group_size(events, leader);
        if (size == 1)
            continue;
        stream_put_string(&groups, "{anon_group}");
        buffer_put(&groups, (uint32_t[]){(uint32_t)leader, (uint32_t)size}, 8);
        count++;
    }
    if (count) {
        buffer_put_u32(out, count);
        buffer_put(out, groups.data, groups.size);
    }
    buffer_deinit(&groups);
}

static void put_version(const struct plan *plan, struct buffer *out)
{
    uint32_t flags = plan->call_graph == CALL_GRAPH_UNWIND ? RECORDING_UNWOUND : 0;

    if (event_list_find(&plan->events, EVENT_OFF_CPU))
        flags |= RECORDING_OFF_CPU;
    if (event_list_find(&plan->events, EVENT_BYSTANDERS))
        flags |= RECORDING_BYSTANDERS;
    extension_put_version(out, flags);
}

static void put_feature_record(enum feature feature, struct span body, struct buffer *out)
{
    /* Linux perf takes its own record for this only in pipe mode. */
    if (feature == FEATURE_TRACING_DATA)
        extension_put_parts(out, EXTENSION_TRACING_DATA, body);
    else
        stream_put_feature(out, feature, body);
}

static void write_preamble(struct metadata *metadata, const struct plan *plan)
{
    struct buffer *out = &metadata->preamble;

    put_version(plan, out);
    for (size_t i = 0; i < plan->events.count; i++)
        stream_put_event_name(out, stored_id(i), plan->events.items[i].name);
    for (size_t i = 0; i < COUNT_OF(metadata->features); i++)
        if (metadata->features[i].size)
            put_feature_record((enum feature)i, buffer_span(&metadata->features[i]), out);
}

void metadata_init(struct metadata *metadata, const struct plan *plan, char *const *arguments)
{
    struct buffer *features = metadata->features;

    *metadata = (struct metadata){0};
    describe_machine(features);
    stream_put_string(&features[FEATURE_VERSION], "thumbprof " THUMBPROF_VERSION);
    describe_command_line(arguments, &features[FEATURE_COMMAND_LINE]);
    describe_clock(plan->clock, features);
    describe_pmus(&plan->pmus, &features[FEATURE_PMU_MAPPINGS]);
    describe_events(metadata, plan);
    describe_groups(&plan->events, &features[FEATURE_GROUP_DESCRIPTIONS]);
    if (event_list_find(&plan->events, EVENT_TRACEPOINT))
        tracepoints_describe(&plan->events, &features[FEATURE_TRACING_DATA]);
    write_preamble(metadata, plan);

    /* Only its presence counts: it makes perf show branches. */
    vec_for_each (const struct attr, attr, &metadata->attrs)
        if ((attr->sample_type & SAMPLE_BRANCH_STACK) && !features[FEATURE_BRANCH_STACK].size)
            buffer_put_u64(&features[FEATURE_BRANCH_STACK], 0);
}

void metadata_deinit(struct metadata *metadata)
{
    vec_deinit(&metadata->attrs);
    for (size_t i = 0; i < COUNT_OF(metadata->features); i++)
        buffer_deinit(&metadata->features[i]);
    buffer_deinit(&metadata->preamble);
}
