#include "record/symbols/jit_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/containers/sorted.h"
#include "common/jit_map.h"
#include "common/memory.h"
#include "record/system/clock.h"
#include "record/system/files.h"
#include "record/targets/processes.h"

enum { READ_SIZE = 16384 }; /* A longer line is left out. */

static const char *const folder_paths[] = {"/tmp", "/data/local/tmp"};

struct known_line {
    uint64_t start;
    uint32_t size; /* 0 once it has been visited. */
    uint32_t offset;
};

struct jit_map {
    /* How to find the file, and tell it from one that an earlier process left. */
    int folders[COUNT_OF(folder_paths)]; /* Open only where they are not our own. */
    int32_t inner_pid;
    uid_t owner;
    uint64_t started_at;

    int fd;
    uint32_t read_up_to;
    VEC(struct known_line) lines;
    uint64_t lines_before; /* In earlier versions of the file. */
    VEC(uint64_t) hit;     /* Rising. */
};

/* By the wall clock. Of a process that has ended, we know only that it ran a moment ago. */
static uint64_t start_of_process(int32_t pid)
{
    uint64_t start = process_start_time(pid);
    /* Some file systems keep only seconds. */
    uint64_t slack = start == NEVER ? 11 * SECOND : SECOND + 10 * MILLISECOND;

    start = MIN(start, clock_read(CLOCK_REALTIME));
    return start - MIN(slack, start);
}

/* Open now, it stays in reach when the container has gone. */
static int open_foreign_folder(int32_t pid, const char *folder)
{
    char *path = xformat("/proc/%d/root%s", pid, folder);
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat theirs, ours;

    free(path);
    if (fd >= 0 && fstat(fd, &theirs) == 0 && stat(folder, &ours) == 0 &&
        theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino) {
        close(fd);
        return -1;
    }
    return fd;
}

/* The last number of a line in /proc/PID/status. */
static long last_in_status(int32_t pid, const char *key, long fallback)
{
    char *text = file_field(key, "/proc/%d/status", pid);
    const char *tab = text ? strrchr(text, '\t') : NULL;
    long number = text ? strtol(tab ? tab : text, NULL, 10) : fallback;

    free(text);
    return number;
}

struct jit_map *jit_map_create(int32_t pid)
{
    struct jit_map *map = xmalloc(sizeof *map);

    *map = (struct jit_map){
        .inner_pid = (int32_t)last_in_status(pid, "NSpid", pid),
        .owner = (uid_t)last_in_status(pid, "Uid", (long)geteuid()),
        .started_at = start_of_process(pid),
        .fd = -1,
    };
    for (size_t i = 0; i < COUNT_OF(folder_paths); i++)
        map->folders[i] = open_foreign_folder(pid, folder_paths[i]);
    return map;
}

static void close_file(struct jit_map *map, size_t *room)
{
    if (map->fd >= 0)
        close(map->fd);
    map->fd = -1;
    map->read_up_to = 0;
    map->lines_before += map->lines.count;
    *room += map->lines.count * sizeof *map->lines.items;
    vec_deinit(&map->lines);
}

void jit_map_destroy(struct jit_map *map, size_t *room)
{
    if (!map)
        return;
    close_file(map, room);
    for (size_t i = 0; i < COUNT_OF(map->folders); i++)
        if (map->folders[i] >= 0)
            close(map->folders[i]);
    *room += map->hit.count * sizeof *map->hit.items;
    vec_deinit(&map->hit);
    free(map);
}

/* Anyone can put a file in /tmp, so it must be a plain one, of the process's user or of root. */
static int open_file(const struct jit_map *map, size_t folder)
{
    char path[64];
    struct stat file;

    (void)snprintf(path, sizeof path, "%s/perf-%d.map",
                   map->folders[folder] >= 0 ? "." : folder_paths[folder], map->inner_pid);
    int fd = openat(map->folders[folder], path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        (file.st_uid == map->owner || file.st_uid == 0) && time_of(file.st_mtim) >= map->started_at)
        return fd;
    close(fd);
    return -1;
}

static struct span read_at(const struct jit_map *map, uint8_t *bytes, uint32_t offset)
{
    ssize_t size = pread(map->fd, bytes, READ_SIZE, (off_t)offset);
    return (struct span){bytes, size > 0 ? (size_t)size : 0};
}

/* False if the line is no longer there. */
static bool read_line(const struct jit_map *map, const struct known_line *known, uint8_t *bytes,
                      struct jit_line *line)
{
    struct span text = read_at(map, bytes, known->offset), row;

    return text_take_line(&text, &row) && jit_line_parse(row, line) && line->start == known->start;
}

/* A JVM writes the whole file anew each time that it is asked to. */
static bool was_rewritten(const struct jit_map *map, uint8_t *bytes)
{
    struct jit_line line;
    return map->lines.count && !read_line(map, vec_last(&map->lines), bytes, &line);
}

/* A line without its end is still being written, and waits for the next time. */
static void read_new_lines(struct jit_map *map, uint8_t *bytes, size_t *room)
{
    while (*room >= sizeof(struct known_line) && map->read_up_to < INT32_MAX - READ_SIZE) {
        struct span text = read_at(map, bytes, map->read_up_to), row;
        size_t last_end = text_find_last(text, '\n');
        if (last_end == text.size && text.size < READ_SIZE)
            return;

        struct span whole = span_part(text, 0, last_end + 1); /* Empty if the line is too long. */
        for (struct jit_line line;
             *room >= sizeof(struct known_line) && text_take_line(&whole, &row);) {
            if (!jit_line_parse(row, &line) || line.size > UINT32_MAX)
                continue;
            vec_push(&map->lines,
                     (struct known_line){line.start, (uint32_t)line.size,
                                         map->read_up_to + (uint32_t)(row.data - bytes)});
            *room -= sizeof(struct known_line);
        }
        map->read_up_to += (uint32_t)(MIN(last_end + 1, text.size) - whole.size);
    }
}

static bool holds_any(const struct known_line *line, const uint64_t *addresses, size_t count)
{
    size_t below_end = line->size ? sorted_keys_up_to(addresses, count, sizeof *addresses,
                                                      line->start + line->size - 1)
                                  : 0;
    return below_end && addresses[below_end - 1] >= line->start;
}

static int compare_addresses(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Returns whether any is new. */
static bool remember(struct jit_map *map, const uint64_t *addresses, size_t count, size_t *room)
{
    size_t known = map->hit.count;
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        if (holds_any(&(struct known_line){addresses[i], .size = 1}, map->hit.items, known))
            continue;
        any = true;
        if (*room >= sizeof *addresses) {
            vec_push(&map->hit, addresses[i]);
            *room -= sizeof *addresses;
        }
    }
    if (any)
        vec_sort(&map->hit, compare_addresses);
    return any;
}

void jit_map_update(struct jit_map *map, const uint64_t *addresses, size_t count, size_t *room,
                    jit_symbol_visitor *visit, void *context)
{
    uint8_t *bytes = xmalloc(READ_SIZE);
    bool any_new = remember(map, addresses, count, room);

    if (was_rewritten(map, bytes))
        close_file(map, room);
    for (size_t i = 0; i < COUNT_OF(folder_paths) && map->fd < 0; i++)
        map->fd = open_file(map, i);
    size_t old_count = map->lines.count;
    if (map->fd >= 0)
        read_new_lines(map, bytes, room);

    /* The old lines have met the old addresses already. */
    for (size_t i = any_new ? 0 : old_count; i < map->lines.count; i++) {
        struct known_line *known = &map->lines.items[i];
        struct jit_line line;
        bool is_hit = holds_any(known, addresses, count) ||
                      (i >= old_count && holds_any(known, map->hit.items, map->hit.count));
        if (!is_hit || !read_line(map, known, bytes, &line))
            continue;
        char *name = xstrndup((const char *)line.name.data, line.name.size);
        visit(context,
              &(struct extension_symbol){name, line.start, line.size, map->lines_before + i});
        free(name);
        known->size = 0;
    }
    free(bytes);
}
