/* The ELF files in the folders and files that --binaries names, by build id and by name. Zeroed
 * storage is an empty index. */
#pragma once

#include "common/build_id.h"
#include "common/containers/blob_set.h"

struct indexed_file {
    const char *path;
    struct build_id build_id;
    uint16_t machine;
    uint32_t next_of_id, next_of_name;
};

struct file_chain {
    uint32_t first, last;
};

struct file_index {
    VEC(struct indexed_file) files;
    struct blob_set keys;          /* Names and build ids. */
    VEC(struct file_chain) chains; /* Beside the keys. */
    struct arena paths;
};

/* Folders are searched to any depth, in the order of names. Links to folders are not followed. */
void file_index_add(struct file_index *index, const char *path);
void file_index_deinit(struct file_index *index);

/* The first such file, or NO_ID. Its `next_of_id` or `next_of_name` leads to the others. */
uint32_t file_index_by_id(const struct file_index *index, const struct build_id *id);
uint32_t file_index_by_name(const struct file_index *index, const char *name);
