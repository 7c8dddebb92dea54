#include "report/unwind/host_unwinder.h"

#include "common/memory.h"
#include "report/binaries/elf_traits.h"
#include "report/unwind/unwind_tables.h"

enum { SITES_MAX = 1 << 17 };
/* A program without unwind tables still has those of the start-up code and the PLT. */
enum { START_UP_ENTRIES_MAX = 8 };

struct binary_state {
    bool located;
    struct unwind_tables tables;
    size_t device_ends_known; /* How many of its recorded stack ends are in `device_ends`. */
};

struct host_unwinder {
    const struct profile *profile;
    struct locator *locator;
    struct walker *walker;
    VEC(struct binary_state) binaries;

    /* Why the device stopped, by binary and file offset. */
    KEY_MAP(uint8_t) device_ends;
};

static struct binary_state *state_of(struct host_unwinder *unwinder, uint32_t object)
{
    while (unwinder->binaries.count <= object)
        vec_push(&unwinder->binaries, (struct binary_state){0});
    return &unwinder->binaries.items[object];
}

static const struct elf *open_binary(void *context, uint32_t object)
{
    struct host_unwinder *unwinder = context;
    const struct binary *binary = unwinder->profile->binaries.items[object];
    struct binary_state *state = state_of(unwinder, object);

    if (!state->located && (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO))
        unwind_tables_init(&state->tables, locator_find(unwinder->locator, binary));
    state->located = true;
    return state->tables.files.code ? &state->tables.files.code->elf : NULL;
}

static struct rule find_rule(void *context, uint32_t object, const struct elf *elf,
                             uint64_t address)
{
    return unwind_tables_rule(&state_of(context, object)->tables, machine_of_elf(elf->machine),
                              address);
}

static const char *path_of(void *context, uint32_t object)
{
    const struct host_unwinder *unwinder = context;
    return unwinder->profile->binaries.items[object]->path;
}

struct host_unwinder *host_unwinder_create(const struct profile *profile, struct locator *locator)
{
    struct host_unwinder *unwinder = xcalloc(1, sizeof *unwinder);

    unwinder->profile = profile;
    unwinder->locator = locator;
    unwinder->walker = walker_create(&(struct rule_source){
        .context = unwinder,
        .open = open_binary,
        .find_rule = find_rule,
        .path_of = path_of,
        .sites_max = SITES_MAX,
    });
    return unwinder;
}

void host_unwinder_destroy(struct host_unwinder *unwinder)
{
    if (!unwinder)
        return;
    vec_for_each (struct binary_state, state, &unwinder->binaries)
        unwind_tables_deinit(&state->tables);
    vec_deinit(&unwinder->binaries);
    key_map_deinit(&unwinder->device_ends);
    walker_destroy(unwinder->walker);
    free(unwinder);
}

static void learn_device_ends(struct host_unwinder *unwinder, const struct binary *binary,
                              const struct recording_info *recording)
{
    const struct recorded_binary *recorded =
        recording_info_binary(recording, binary->path, &binary->build_id);
    size_t *known = &state_of(unwinder, binary->id)->device_ends_known;

    for (; recorded && *known < recorded->stack_ends.count; ++*known) {
        struct extension_stack_end stop = recorded->stack_ends.items[*known];
        if (stack_end_is_cut(stop.end) && stop.end <= STACK_TOO_DEEP)
            key_map_add(&unwinder->device_ends, binary->id, stop.location, stop.end);
    }
}

/* That the binary is missing here is not the cause, if the device had it and still stopped. */
static enum stack_end end_without_binary(struct host_unwinder *unwinder,
                                         const struct recording_info *recording,
                                         const struct address_space *space, const struct walk *walk)
{
    const struct binary *binary = unwinder->profile->binaries.items[walk->blamed_object];
    uint64_t pc = walk->pcs[walk->depth - 1];
    const struct mapping *mapping = address_space_find(space, pc);

    if (!recording->unwound_on_device || !mapping)
        return STACK_NO_BINARY;
    learn_device_ends(unwinder, binary, recording);
    const uint8_t *end =
        key_map_find(&unwinder->device_ends, binary->id, mapping_file_offset(mapping, pc));
    return end ? (enum stack_end)end[0] : STACK_NO_BINARY;
}

const struct walk *host_unwinder_walk(struct host_unwinder *unwinder,
                                      const struct recording_info *recording,
                                      const struct address_space *space, const struct entry *entry,
                                      bool resumed)
{
    const struct registers *registers = &entry->sample.user_registers;
    const struct machine *kernel =
        recording->arch ? machine_of_name(recording->arch) : machine_of_registers(registers->mask);
    struct walk_request request = {
        .machine = machine_of_process(kernel, registers->abi),
        .space = space,
        .sample = &entry->sample,
        /* What the device leaves to us is only the rest of its copy. */
        .copy_size = recording->unwound_on_device
                         ? 0
                         : recording->events.items[entry->event].attr.user_stack_size,
        .in_user_mode = entry->mode == MODE_USER,
        .swap = recording->big_endian != machine_is_big_endian(),
        .resumed = resumed,
    };
    struct walk *walk = walker_walk(unwinder->walker, &request);

    if (walk->end == STACK_NO_BINARY && walk->blamed_object != NO_ID)
        walk->end = end_without_binary(unwinder, recording, space, walk);
    return walk;
}

bool host_unwinder_has_tables(struct host_unwinder *unwinder, uint32_t binary, enum stack_end end)
{
    struct unwind_tables *tables = &state_of(unwinder, binary)->tables;
    struct binary_files files = tables->files;

    return (files.debug && elf_has_debug_section(&files.debug->elf, "info")) ||
           (files.code &&
            go_table_init(&(struct go_table){0}, &files.code->elf) == GO_TABLE_READ) ||
           (end == STACK_BAD_FRAME && cfi_table_count(&tables->eh_frame) > START_UP_ENTRIES_MAX);
}
