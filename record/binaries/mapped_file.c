#include "record/binaries/mapped_file.h"

#include <inttypes.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "common/containers/hash_index.h"
#include "common/memory.h"
#include "common/text.h"
#include "record/system/clock.h"
#include "record/system/files.h"
#include "record/system/maps.h"
#include "record/targets/processes.h"

enum { DISGUISES_KEPT = 16 };

struct hunt {
    struct map_record map;
    uint64_t mapped_at;
    file_viewer *view_of_file;
    const struct file_taker *taker;
    bool is_pinned; /* The process still maps the inode, so its number has not been reused. */
    enum file_search outcome;
};

/* A 32-bit kernel reports only the low half, and overlayfs may put a layer's number in the other.
 */
static bool is_same_inode(uint64_t a, uint64_t b)
{
    return (uint32_t)a == (uint32_t)b;
}

static dev_t device_of(const struct map_record *map)
{
    return makedev(map->device_major, map->device_minor);
}

bool mapped_file_has_inode(const struct map_record *map, const struct stat *file)
{
    return map->inode && is_same_inode(map->inode, file->st_ino) && file->st_dev == device_of(map);
}

/* With any, stat() gives another device than the mapping has. Subvolumes are btrfs's or bcachefs's.
 */
enum layering { LAYERS_NONE, LAYERS_SUBVOLUMES, LAYERS_OVERLAY };

static enum layering layering_of(const char *way)
{
    struct statfs system;

    switch (statfs(way, &system) == 0 ? (uint32_t)system.f_type : 0) {
    case 0x794c7630:
        return LAYERS_OVERLAY;
    case 0x9123683e:
    case 0xca451a4e:
        return LAYERS_SUBVOLUMES;
    default:
        return LAYERS_NONE;
    }
}

/* An inode's number alone is not enough: two images of one firmware number their files alike, and
 * an overlay keeps showing the old number of a file that has been written to. */
static bool is_in_disguise(const struct hunt *hunt, const char *way, const struct stat *file)
{
    /* Those that have been confirmed, since each process maps the same few libraries. */
    static struct disguise {
        dev_t shown, real;
    } known[DISGUISES_KEPT];
    const struct map_record *map = &hunt->map;
    struct disguise *slot = &known[hash_pair(file->st_dev, device_of(map)) % DISGUISES_KEPT];
    bool has_number = is_same_inode(map->inode, file->st_ino);
    struct map_record view;

    if (has_number && slot->shown == file->st_dev && slot->real == device_of(map))
        return true;
    if (!hunt->view_of_file(way, &view))
        return has_number;
    if (device_of(&view) != device_of(map) || !is_same_inode(view.inode, map->inode))
        return false;
    if (has_number)
        *slot = (struct disguise){file->st_dev, device_of(map)};
    return true;
}

static bool has_inode(const struct hunt *hunt, const char *way, const struct stat *file)
{
    if (mapped_file_has_inode(&hunt->map, file))
        return true;
    if (!hunt->map.inode || layering_of(way) == LAYERS_NONE)
        return false;
    /* /proc may give yet another device, but then the process is there to show us its root. */
    bool is_from_proc = hunt->is_pinned || hunt->mapped_at == NEVER;
    return (is_from_proc && is_same_inode(hunt->map.inode, file->st_ino)) ||
           is_in_disguise(hunt, way, file);
}

/* Writing to a file of an overlay's lower layer makes a new one, to which all ways lead from then
 * on, even those in /proc. A process that had mapped the old one still runs that. */
static bool may_be_copied_up(const struct hunt *hunt, const char *way, const struct stat *file)
{
    if (hunt->mapped_at != NEVER || !file->st_nlink || layering_of(way) != LAYERS_OVERLAY)
        return false;
    uint64_t changed_at = time_of(file->st_ctim);
    return changed_at > process_start_time(hunt->map.pid) &&
           changed_at <= clock_read(CLOCK_REALTIME);
}

/* A new file may have got the inode of a deleted one, and `cp -p` dates the contents back. Only the
 * inode's own time shows those. It also shows a rename, which a pinned inode tells apart. */
static bool may_have_changed(const struct hunt *hunt, const struct stat *file)
{
    return hunt->is_pinned
               ? file->st_mtim.tv_nsec && stamp_may_follow(file->st_mtim, hunt->mapped_at)
               : stamp_may_follow(file->st_ctim, hunt->mapped_at);
}

/* Frees `way`. `is_exact` means that the kernel itself leads from the mapping to the file. */
static void try_way(struct hunt *hunt, char *way, bool is_exact)
{
    struct stat file;

    if (hunt->outcome != FILE_TAKEN && stat(way, &file) == 0 && S_ISREG(file.st_mode) &&
        (hunt->map.build_id.size ||
         ((is_exact || has_inode(hunt, way, &file)) && !may_have_changed(hunt, &file) &&
          !may_be_copied_up(hunt, way, &file))))
        hunt->outcome = hunt->taker->take_file(hunt->taker->context, way, &file)
                            ? FILE_TAKEN
                            : FILE_OUT_OF_REACH;
    free(way);
}

/* A memfd, or a file that was deleted once it was open, is often open still. */
static void try_open_files(struct hunt *hunt, const struct map_record *line)
{
    name_list names = directory_names("/proc/%d/fd", line->tid);
    struct stat file;

    vec_for_each (char *, name, &names) {
        char *way = xformat("/proc/%d/fd/%s", line->tid, *name);
        if (stat(way, &file) == 0 && mapped_file_has_inode(line, &file))
            try_way(hunt, xstrdup(way), true);
        free(way);
    }
    vec_free_all(&names);
}

static void try_memory(struct hunt *hunt, const struct maps *maps, const struct map_record *line)
{
    for (size_t i = (size_t)(line - maps->all.items) + 1; i-- > 0;) {
        const struct map_record *first = &maps->all.items[i];
        if (first->inode != line->inode || first->offset != 0)
            continue;
        if (hunt->taker->take_memory(hunt->taker->context, first))
            hunt->outcome = FILE_TAKEN;
        return;
    }
}

/* Whether `line` is that mapping still, and not a later one at its address. */
static bool is_still_mapped(const struct map_record *map, const struct map_record *line)
{
    if (!line->inode || line->start - line->offset != map->start - map->offset)
        return false;
    if (map->inode)
        return is_same_inode(map->inode, line->inode);
    /* /proc gives the path from our root, and the kernel's record from the process's. */
    return map->build_id.size || text_ends_with(text_of(line->path), map->path);
}

static void ask_process(struct hunt *hunt, const struct maps *maps, const struct map_record *line)
{
    hunt->is_pinned = true;
    hunt->map.device_major = line->device_major;
    hunt->map.device_minor = line->device_minor;
    hunt->map.inode = line->inode;

    /* Only root may follow the first. The others serve a process of one's own. */
    try_way(hunt,
            xformat("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, line->tid, line->start,
                    line->start + line->size),
            true);
    try_way(hunt, xformat("/proc/%d/root%s", line->tid, hunt->map.path), false);
    try_way(hunt, xstrdup(line->path), false);
    try_way(hunt, xformat("/proc/%d/exe", line->tid), false);
    if (hunt->outcome != FILE_TAKEN && text_ends_with(text_of(line->path), " (deleted)"))
        try_open_files(hunt, line);
    if (hunt->outcome != FILE_TAKEN)
        try_memory(hunt, maps, line);
}

enum file_search mapped_file_find(const struct sighting *sighting, const struct file_taker *taker)
{
    const struct map_record *map = sighting->map;
    struct hunt hunt = {*map, sighting->mapped_at, sighting->view_of_file, taker,
                        .outcome = FILE_GONE};

    /* Its own root comes first, since a btrfs snapshot has the same numbers as its origin. */
    try_way(&hunt, xformat("/proc/%d/root%s", map->pid, map->path), false);
    try_way(&hunt, xstrdup(map->path), false);
    if (hunt.outcome == FILE_TAKEN)
        return FILE_TAKEN;

    struct maps maps = maps_read(map->pid);
    const struct map_record *line = maps_find(&maps, map->start);
    if (line && is_still_mapped(map, line))
        ask_process(&hunt, &maps, line);
    maps_deinit(&maps);

    for (size_t i = 0; i < ANCESTORS_MAX && sighting->ancestors[i] > 0; i++)
        try_way(&hunt, xformat("/proc/%d/root%s", sighting->ancestors[i], map->path), false);
    /* Before Linux 3.16 a mapping has no inode, so nothing speaks for its path or against it. */
    return hunt.outcome == FILE_GONE && !hunt.map.inode && !map->build_id.size ? FILE_OUT_OF_REACH
                                                                               : hunt.outcome;
}
