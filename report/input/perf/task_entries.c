#include "report/input/perf/task_entries.h"

#include "report/input/perf/hiperf.h"
#include "report/input/perf/simpleperf.h"
#include "report/input/spe/spe.h"

enum { KSYMBOL_UNREGISTERED = 1 };

/* Returns whether the map can hold code. */
static bool complete_map(struct perf_file *file, const struct record *record,
                         struct map_record *map)
{
    /* hiperf ends with a second map of the kernel, which says nothing. */
    if (map->in_kernel && map->start == UINT64_MAX)
        return false;
    if (map->build_id.size)
        recording_info_add_binary(file->info, map->path, &map->build_id);
    build_ids_identify(&file->build_ids, map, record->number);
    map->in_kernel |= hiperf_is_kernel_service(&file->hiperf, map->pid);

    /* An interpreter runs its code from data mappings. */
    bool is_jit = file->dialect == DIALECT_SIMPLEPERF && simpleperf_is_jit_map(record);
    map->executable |= embedded_symbols_place(&file->symbols, map, is_jit);
    return map->executable;
}

/* A BPF program or a trampoline: as in Linux perf, a binary of its own with one function. */
static bool take_kernel_symbol(struct perf_file *file, struct cursor *c, struct map_record *map)
{
    *map = (struct map_record){.pid = -1, .executable = true, .in_kernel = true};
    map->start = cursor_u64(c);
    map->size = cursor_u32(c);
    cursor_skip(c, 2); /* Its type. */
    uint16_t flags = cursor_u16(c);
    map->path = cursor_string(c);
    if (c->overrun || (flags & KSYMBOL_UNREGISTERED) || !map->start)
        return false;

    struct recorded_binary *binary = recording_info_add_binary(file->info, map->path, NULL);
    binary->symbol_space = SYMBOLS_BY_ADDRESS;
    vec_push(&binary->symbols,
             (struct extension_symbol){binary->path, map->start, map->size, map->start});
    return true;
}

static void tell_spe(struct perf_file *file, const struct record *record)
{
    struct cursor c = record_cursor(record), body = c;
    struct sample trailer;
    bool switches_in = !(record->header.misc & MISC_SWITCH_OUT);

    trailer_decode(&event_of_record(&file->events, record)->attr, &body, &trailer);
    int32_t pid = (int32_t)cursor_u32(&c);
    if (record->header.type == RECORD_FORK)
        cursor_skip(&c, 4); /* Its parent. */
    int32_t tid = (int32_t)cursor_u32(&c);

    switch (record->header.type) {
    case RECORD_ITRACE_START:
        spe_note_running(file->spe, trailer.cpu, pid, tid);
        /* Falls through. */
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
        spe_note_thread(file->spe, pid, tid);
        break;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        if (switches_in)
            spe_note_running(file->spe, trailer.cpu, trailer.pid, trailer.tid);
        else if (record->header.type == RECORD_SWITCH_CPU_WIDE)
            spe_note_running(file->spe, trailer.cpu, pid, tid);
        break;
    default:
        break;
    }
}

/* False for a record with no trailer, which cannot be placed. */
static bool take_switch_or_loss(const struct perf_file *file, const struct record *record,
                                struct entry *entry)
{
    const struct attr *attr = &event_of_record(&file->events, record)->attr;
    struct cursor body = record_cursor(record);
    struct sample trailer;

    if (!(attr->flags & ATTR_SAMPLE_ID_ALL) || !trailer_decode(attr, &body, &trailer))
        return false;
    entry->kind = record->header.type == RECORD_LOST ? ENTRY_LOSS : ENTRY_SWITCH;
    entry->cpu = trailer.cpu;
    entry->cpu_switch = (struct switch_entry){
        .pid = trailer.pid,
        .tid = trailer.tid,
        .leaves = record->header.misc & MISC_SWITCH_OUT,
        .preempted = record->header.misc & MISC_SWITCH_PREEMPTED,
        .is_cpu_wide = record->header.type == RECORD_SWITCH_CPU_WIDE,
    };
    entry->cpu_switch.other_pid = (int32_t)cursor_u32(&body);
    entry->cpu_switch.other_tid = (int32_t)cursor_u32(&body);
    return true;
}

/* The trailer stays on: a recorder's own records may lack one, and every name ends with a NUL. */
bool task_entry_decode(struct perf_file *file, const struct record *record, struct entry *entry)
{
    struct cursor c = record_cursor(record);
    bool is_entry = false;

    if (file->has_spe_trace)
        tell_spe(file, record);
    entry->cpu = -1;
    switch (record->header.type) {
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
    case RECORD_LOST:
        return take_switch_or_loss(file, record, entry);
    case RECORD_MMAP:
    case RECORD_MMAP2:
        entry->kind = ENTRY_MAP;
        is_entry = map_record_decode(record->header, &c, &entry->map) &&
                   complete_map(file, record, &entry->map);
        break;
    case RECORD_KSYMBOL:
        entry->kind = ENTRY_MAP;
        is_entry = take_kernel_symbol(file, &c, &entry->map);
        break;
    case RECORD_COMM:
        entry->kind = ENTRY_COMM;
        is_entry = comm_record_decode(record->header, &c, &entry->comm);
        break;
    case RECORD_FORK:
    case RECORD_EXIT:
        entry->kind = record->header.type == RECORD_FORK ? ENTRY_FORK : ENTRY_EXIT;
        is_entry = fork_record_decode(record->header, &c, &entry->fork);
        break;
    default:
        break;
    }
    if (c.overrun)
        return perf_file_malformed(file, record->offset, "a record is too short for its fields");
    return is_entry;
}
