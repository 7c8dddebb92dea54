#include "report/input/perf/describe.h"

#include "report/input/perf/hiperf.h"
#include "report/input/perf/layout.h"
#include "report/input/perf/simpleperf.h"

#define CAPABILITIES "[u32 name:str value:str ]"

/* With no layout, only the size is shown: what matters of those is in recording_info. */
static const struct {
    const char *name, *layout;
} features[FEATURE_BITS] = {
    [FEATURE_TRACING_DATA] = {"tracing_data", NULL},
    [FEATURE_BUILD_ID] = {"build_ids", NULL},
    [FEATURE_HOSTNAME] = {"hostname", ":str"},
    [FEATURE_OS_RELEASE] = {"os_release", ":str"},
    [FEATURE_VERSION] = {"version", ":str"},
    [FEATURE_ARCH] = {"arch", ":str"},
    [FEATURE_CPU_COUNT] = {"cpu_count", "present:u32 online:u32"},
    [FEATURE_CPU_DESCRIPTION] = {"cpu_description", ":str"},
    [FEATURE_CPU_ID] = {"cpu_id", ":str"},
    [FEATURE_TOTAL_MEMORY] = {"total_memory_kb", ":u64"},
    [FEATURE_COMMAND_LINE] = {"command_line", "[u32 :str ]"},
    [FEATURE_EVENT_DESCRIPTIONS] = {"event_descriptions", "events:u32 attr_size:u32"},
    [FEATURE_CPU_TOPOLOGY] = {"cpu_topology", "sockets[u32 :str ] cores[u32 :str ] "
                                              "cpus[cpus core:i32 socket:i32 ] dies[u32 :str ] "
                                              "die_of_cpu[cpus :i32 ]"},
    [FEATURE_NUMA_TOPOLOGY] = {"numa_topology",
                               "[u32 node:u32 total_kb:u64 free_kb:u64 cpus:str ]"},
    [FEATURE_BRANCH_STACK] = {"branch_stack", NULL},
    [FEATURE_PMU_MAPPINGS] = {"pmu_mappings", "[u32 type:u32 name:str ]"},
    [FEATURE_GROUP_DESCRIPTIONS] = {"groups", "[u32 name:str leader:u32 members:u32 ]"},
    [FEATURE_AUXTRACE] = {"auxtrace_index", "[u64 offset:u64 size:u64 ]"},
    [FEATURE_STAT] = {"stat", NULL},
    [FEATURE_CACHE] = {"caches", "version:u32 levels[u32 level:u32 line_size:u32 sets:u32 ways:u32 "
                                 "type:str size:str cpus:str ]"},
    [FEATURE_SAMPLE_TIME] = {"sample_time", "first:u64 last:u64"},
    [FEATURE_MEMORY_TOPOLOGY] = {"memory_topology", "version:u64 block_size:u64 "
                                                    "nodes[u64 node:u64 blocks:u64 bitmap:bits ]"},
    [FEATURE_CLOCK_ID] = {"clock_resolution_ns", ":u64"},
    [FEATURE_DIRECTORY_FORMAT] = {"directory_format", "version:u64"},
    [FEATURE_BPF_PROGRAMS] = {"bpf_programs", "count:u32"},
    [FEATURE_BPF_BTF] = {"bpf_btf", "count:u32"},
    [FEATURE_COMPRESSED] = {"compressed", "version:u32 type:u32 level:u32 ratio:u32 ring_size:u32"},
    [FEATURE_CPU_PMU_CAPS] = {"cpu_pmu_capabilities", CAPABILITIES},
    [FEATURE_CLOCK_DATA] = {"clock_data",
                            "version:u32 clock_id:i32 wall_clock_ns:u64 clock_ns:u64"},
    [FEATURE_HYBRID_TOPOLOGY] = {"hybrid_topology", "[u32 pmu:str cpus:str ]"},
    [FEATURE_PMU_CAPS] = {"pmu_capabilities", "[u32 capabilities" CAPABILITIES " pmu:str ]"},

    [SIMPLEPERF_FEATURE_FILES] = {"simpleperf_files", NULL},
    [SIMPLEPERF_FEATURE_META] = {"simpleperf_meta", "[* key:text value:text ]"},
    [SIMPLEPERF_FEATURE_DEBUG_UNWIND] = {"simpleperf_debug_unwind", NULL},
    [SIMPLEPERF_FEATURE_DEBUG_FILES] = {"simpleperf_debug_files", NULL},
    [SIMPLEPERF_FEATURE_FILES2] = {"simpleperf_files2", NULL},
    [SIMPLEPERF_FEATURE_ETM_BRANCHES] = {"simpleperf_etm_branches", NULL},
    [SIMPLEPERF_FEATURE_INIT_MAPS] = {"simpleperf_init_maps", NULL},

    [HIPERF_FEATURE_SYMBOLS] = {"hiperf_symbols", "files:u32"},
    [HIPERF_FEATURE_WORKLOAD] = {"hiperf_workload", ":str"},
    [HIPERF_FEATURE_TIME] = {"hiperf_record_time", ":str"},
    [HIPERF_FEATURE_OFF_CPU] = {"hiperf_off_cpu", ":u64"},
    [HIPERF_FEATURE_DEVHOST] = {"hiperf_devhost_pid", ":str"},
    [HIPERF_FEATURE_STACKS] = {"hiperf_stack_table", "processes:u32"},
    [HIPERF_FEATURE_COUNTERS] = {"hiperf_added_counters", ":str"},
};

bool describe_needs_feature(size_t number)
{
    return features[number].layout;
}

void describe_feature(const struct perf_file *file, uint64_t number, struct span bytes,
                      uint64_t size, const struct field_writer *out)
{
    if (number >= FEATURE_BITS || !features[number].name)
        return;

    const char *name = features[number].name, *layout = features[number].layout;
    struct cursor cpus =
        cursor_over(buffer_span(&file->features[FEATURE_CPU_COUNT].bytes), file->swap);
    struct layout_reader reader = {cursor_over(bytes, file->swap), cursor_u32(&cpus), out};

    if (number == FEATURE_COMMAND_LINE && feature_is_one_string(reader.bytes))
        layout = "[* :str ]";
    if (layout) {
        layout_write_value(&reader, name, layout);
        return;
    }
    field_begin_struct(out, name);
    field_unsigned(out, "bytes", size);
    field_end(out);
}

static void describe_features(const struct perf_file *file, const struct field_writer *out)
{
    uint64_t unknown = 0;

    field_begin_struct(out, "features");
    for (size_t number = 0; number < FEATURE_BITS; number++) {
        const struct stored_feature *feature = &file->features[number];
        bool was_read = feature->section.offset && !file->features_cut;
        if (feature->bytes.size || (was_read && !features[number].layout))
            describe_feature(file, number, buffer_span(&feature->bytes), feature->section.size,
                             out);
        /* A pipe's list of features ends with an empty one. */
        unknown +=
            feature->present && !features[number].name && (feature->section.size || !file->piped);
    }
    field_end(out);
    field_unsigned(out, "unknown_features", unknown);
}

void describe_file(const struct perf_file *file, const struct field_writer *out)
{
    field_text(out, "mode", file->piped ? "pipe" : "file");
    field_boolean(out, "gzipped", source_is_gzipped(file->source));
    field_begin_array(out, "attrs");
    vec_for_each (const struct event, event, &file->events.all) {
        field_begin_struct(out, NULL);
        field_text(out, "name", file->info->events.items[event->number].name);
        describe_attr(&event->attr, out);
        field_end(out);
    }
    field_end(out);
    describe_features(file, out);
}
