/* What a running process has mapped, from /proc. */
#pragma once

#include "common/containers/vec.h"
#include "common/perf/task_records.h"

struct maps {
    char *text;
    VEC(struct map_record) all; /* By address. Their tid is of a thread that has not ended. */
};

/* None if the process has ended, or may not be looked at. */
struct maps maps_read(int32_t pid);
void maps_deinit(struct maps *maps);
/* NULL if there is none. */
const struct map_record *maps_find(const struct maps *maps, uint64_t address);

/* Returns how many of the bytes could be read. It takes the right to trace the thread. */
size_t maps_read_memory(int32_t tid, uint64_t address, void *out, size_t size);

static inline bool maps_copy_memory(int32_t tid, uint64_t address, void *out, size_t size)
{
    return maps_read_memory(tid, address, out, size) == size;
}

/* Unlike "[heap]" or "//anon". */
static inline bool is_file_path(const char *path)
{
    return path[0] == '/' && path[1] != '/';
}
