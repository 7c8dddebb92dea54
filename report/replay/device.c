#include "report/replay/device.h"

#include <stdio.h>

#include "common/diag.h"
#include "common/identity.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "common/process/mapping_path.h"
#include "common/text.h"
#include "report/binaries/archives.h"

void device_init(struct device *device, struct profile *profile, struct locator *locator,
                 const struct recording_info *recording)
{
    *device = (struct device){
        .profile = profile,
        .locator = locator,
        .recording = recording,
        .kernel = NO_ID,
        .cache = xcalloc(BIT(FRAME_CACHE_BITS), sizeof *device->cache),
    };
}

void device_deinit(struct device *device)
{
    tasks_deinit(&device->tasks);
    address_space_deinit(&device->modules);
    vec_deinit(&device->inodes);
    free(device->cache);
}

static uint32_t add_binary(struct device *device, struct binary binary)
{
    const struct recorded_binary *known =
        recording_info_binary(device->recording, binary.path, &binary.build_id);

    if (known && !binary.build_id.size)
        binary.build_id = known->build_id;
    binary.recording = device->recording;
    return profile_binary(device->profile, &binary);
}

static enum binary_kind kind_of_path(const char *path)
{
    if (strcmp(path, SIGNAL_PAGE_PATH) == 0 || strcmp(path, HELPER_PAGE_PATH) == 0)
        return BINARY_UNKNOWN;
    return path_is_vdso(path)        ? BINARY_VDSO
           : path_is_anonymous(path) ? BINARY_ANONYMOUS
                                     : BINARY_FILE;
}

/* The kernel map's bounds are unreliable, so the kernel is whatever no module holds. The map's name
 * ends in a symbol, and its offset is where that symbol was. */
static void apply_kernel_map(struct device *device, const struct map_record *map)
{
    struct binary kernel = {.kind = BINARY_KERNEL, .path = KERNEL_PATH, .build_id = map->build_id};
    const char *symbol = map->path + strlen(KERNEL_PATH);

    if (device->kernel != NO_ID)
        return;
    if (*symbol && map->offset) {
        kernel.anchor_symbol = symbol;
        kernel.anchor_address = map->offset;
    }
    device->kernel = add_binary(device, kernel);
}

/* Other recorders know one file for each path, so its names go to every file that had the path. */
static void watch_for_namesakes(struct device *device, const struct map_record *map,
                                uint32_t binary)
{
    if (map->build_id.size || !map->inode || device->told_of_namesakes ||
        device->profile->binaries.items[binary]->kind != BINARY_FILE)
        return;
    while (device->inodes.count <= binary)
        vec_push(&device->inodes, 0);

    uint64_t *inode = &device->inodes.items[binary];
    device->told_of_namesakes = *inode && *inode != map->inode;
    *inode = map->inode;
    if (device->told_of_namesakes)
        warn("%s: several files ran as %s, and nothing tells which is which, so some of its names "
             "may be wrong; our record, or perf record --buildid-mmap, keeps them apart",
             device->recording->path, map->path);
}

static void apply_map(struct device *device, const struct map_record *map)
{
    struct binary binary = {.path = map->path, .build_id = map->build_id};

    if (!map->in_kernel) {
        /* A memfd holds either an ELF file, which the recorder has identified, or JIT code. */
        bool is_loaded = path_is_memfd(map->path) && identity_is_known(&map->build_id);
        binary.kind = is_loaded ? BINARY_FILE : kind_of_path(map->path);
        binary.pid = binary.kind == BINARY_ANONYMOUS ? map->pid : 0;
        uint32_t id = add_binary(device, binary);
        tasks_apply_map(&device->tasks, map, id);
        watch_for_namesakes(device, map, id);
    } else if (starts_with(map->path, KERNEL_PATH)) {
        apply_kernel_map(device, map);
    } else if (map->start) {
        binary.kind = BINARY_MODULE;
        binary.anchor_address = map->start;
        address_space_map(&device->modules, mapping_of_record(map, add_binary(device, binary)));
    }
}

static void apply_map_or_member(struct device *device, struct map_record map)
{
    char *member = archive_resolve_map(device->locator, device->recording, &map);

    if (strcmp(map.path, UNMAPPED_PATH) == 0)
        tasks_apply_map(&device->tasks, &map, NO_ID);
    else
        apply_map(device, &map);
    free(member);
}

void device_apply(struct device *device, const struct entry *entry)
{
    device->last_task = NULL;
    switch (entry->kind) {
    case ENTRY_MAP:
        apply_map_or_member(device, entry->map);
        break;
    case ENTRY_COMM:
        tasks_apply_comm(&device->tasks, &entry->comm);
        break;
    case ENTRY_FORK:
        tasks_apply_fork(&device->tasks, &entry->fork);
        break;
    case ENTRY_EXIT:
        tasks_apply_exit(&device->tasks, &entry->fork);
        break;
    default:
        break;
    }
}

uint32_t device_thread(struct device *device, struct task *task)
{
    if (task->tag == NO_ID) {
        /* Linux perf's names for the idle task and for a thread that it knows nothing of. */
        char number[16];
        snprintf(number, sizeof number, ":%d", task->tid);
        const char *comm = task->comm ? task->comm : task->tid == 0 ? "swapper" : number;
        task->tag =
            profile_thread(device->profile, (struct thread){comm, task->process->pid, task->tid});
    }
    return task->tag;
}

static uint32_t unmapped_binary(struct device *device, bool in_kernel, uint64_t address)
{
    const struct machine *narrow =
        machine_of_process(machine_of_name(device->recording->arch), REGISTERS_32);
    const char *path = machine_helper_at(narrow, address) ? HELPER_PAGE_PATH : "[unknown]";

    if (!in_kernel)
        return add_binary(device, (struct binary){.kind = BINARY_UNKNOWN, .path = path});
    if (device->kernel == NO_ID)
        apply_kernel_map(device, &(struct map_record){.path = KERNEL_PATH});
    return device->kernel;
}

uint32_t device_find_frame(struct device *device, const struct address_space *space,
                           uint64_t address, bool is_return)
{
    address &= ~machine_thumb_bit_under(device->recording->arch);
    const struct mapping *mapping =
        address_space_find(space ? space : &device->modules, address - is_return);
    if (!mapping)
        return profile_frame(device->profile, unmapped_binary(device, !space, address), address,
                             is_return);

    enum binary_kind kind = device->profile->binaries.items[mapping->object]->kind;
    if (kind == BINARY_FILE || kind == BINARY_VDSO)
        address = mapping_file_offset(mapping, address);
    return profile_frame(device->profile, mapping->object, address, is_return);
}
