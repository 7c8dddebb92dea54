#include "record/system/maps.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/containers/sorted.h"
#include "common/memory.h"
#include "record/system/files.h"

/* Also steps over the character that ends the number. */
static uint64_t take_number(char **at, int base)
{
    uint64_t number = strtoull(*at, at, base);

    *at += **at != '\0';
    return number;
}

/* 00010000-00012000 r-xp 00000000 b3:02 1234    /usr/bin/app
 * Takes the next line off `text`, which it changes and `map` then points into. The pid and tid are
 * left zero. False at the end, or if `text` is NULL. */
static bool maps_take(char **text, struct map_record *map)
{
    char *at = strsep(text, "\n");
    if (!at)
        return false;

    *map = (struct map_record){.start = take_number(&at, 16)};
    map->size = take_number(&at, 16) - map->start;
    if (strnlen(at, 5) < 5)
        return false;
    map->executable = at[2] == 'x';
    at += 5;
    map->offset = take_number(&at, 16);
    map->device_major = (uint32_t)take_number(&at, 16);
    map->device_minor = (uint32_t)take_number(&at, 16);
    map->inode = take_number(&at, 10);
    at += strspn(at, " ");
    map->path = *at ? at : "//anon"; /* As the kernel's own records have it. */
    return true;
}

static struct maps read_through(int32_t pid, int32_t tid)
{
    struct maps maps = {.text = file_text("/proc/%d/task/%d/maps", pid, tid)};
    struct map_record map;

    for (char *rest = maps.text; maps_take(&rest, &map);) {
        map.pid = pid;
        map.tid = tid;
        vec_push(&maps.all, map);
    }
    return maps;
}

struct maps maps_read(int32_t pid)
{
    struct maps maps = read_through(pid, pid);
    if (maps.all.count || !maps.text)
        return maps;

    /* The first thread shows none once it has ended, although the others go on. */
    name_list threads = directory_names("/proc/%d/task", pid);
    for (size_t i = 0; i < threads.count && !maps.all.count; i++) {
        maps_deinit(&maps);
        maps = read_through(pid, (int32_t)strtol(threads.items[i], NULL, 10));
    }
    vec_free_all(&threads);
    return maps;
}

void maps_deinit(struct maps *maps)
{
    free(maps->text);
    vec_deinit(&maps->all);
}

const struct map_record *maps_find(const struct maps *maps, uint64_t address)
{
    size_t count = sorted_count_up_to(&maps->all, start, address);
    const struct map_record *map = count ? &maps->all.items[count - 1] : NULL;

    return map && address - map->start < map->size ? map : NULL;
}

size_t maps_read_memory(int32_t tid, uint64_t address, void *out, size_t size)
{
    char *path = xformat("/proc/%d/mem", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    free(path);
    if (fd < 0)
        return 0;
    ssize_t count = pread(fd, out, size, (off_t)address);
    close(fd);
    return (size_t)MAX(count, 0);
}
