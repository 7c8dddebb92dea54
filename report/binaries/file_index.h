/* The ELF files in the folders and files that --binaries names, by identity and by name. A library
 * in a zip has the path ARCHIVE!/MEMBER. Zeroed storage is an empty index. */
#pragma once

#include "common/build_id.h"
#include "common/containers/blob_set.h"

struct indexed_file {
    const char *path;
    struct build_id build_id;
    uint16_t machine;
};

typedef VEC(struct indexed_file) indexed_files;

struct file_index {
    struct blob_set keys;     /* Build ids in hex, names behind a slash, modules in brackets. */
    VEC(indexed_files) lists; /* Beside the keys. */
    struct arena paths;
};

/* Folders are searched to any depth, in the order of names. Links to folders are not followed. */
void file_index_add(struct file_index *index, const char *path);
/* The same, but only for file_index_by_module(). */
void file_index_add_modules(struct file_index *index, const char *folder);
void file_index_deinit(struct file_index *index);

/* The results are the index's. Without a build id, those by identity are only candidates. */
indexed_files file_index_by_id(const struct file_index *index, const struct build_id *id);
indexed_files file_index_by_name(const struct file_index *index, const char *name);
/* For "[NAME]" or the name of a module's file. These may be packed, and have only their paths. */
indexed_files file_index_by_module(const struct file_index *index, const char *name);
