/* Finds the very file that a process has mapped. Its path is only a hint: it counts from the
 * process's own root, and may lead to another file by the time that we hear of it. */
#pragma once

#include "record/binaries/image.h"

enum { ANCESTORS_MAX = 4 };

/* Gives the device and inode that a record of a mapping of that file would have, if it can. */
typedef bool file_viewer(const char *way, struct map_record *view);

/* A mapping, and what helps to find its file. */
struct sighting {
    const struct map_record *map;
    uint64_t mapped_at;               /* By the wall clock. NEVER for one that /proc shows now. */
    int32_t ancestors[ANCESTORS_MAX]; /* They may share the root of a process that has ended. */
    file_viewer *view_of_file;
};

/* Each returns whether the search is over. Where the mapping has a build id, nothing else about the
 * offer has been checked, so the taker must check that. */
struct file_taker {
    bool (*take_file)(void *context, const char *way, const struct stat *file);
    /* For a file that only the process still has. `first` maps its start. */
    bool (*take_memory)(void *context, const struct map_record *first);
    void *context;
};

enum file_search {
    FILE_TAKEN,
    FILE_OUT_OF_REACH, /* It may well be at its path, but was not taken or could not be checked. */
    FILE_GONE,
};

enum file_search mapped_file_find(const struct sighting *sighting, const struct file_taker *taker);
/* Whether `file` has the device and inode that the kernel gave for the mapping. */
bool mapped_file_has_inode(const struct map_record *map, const struct stat *file);
