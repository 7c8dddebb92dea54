/* Many names in order of address, in little memory: each is stored as its distance from the one
 * before, and the letters that they do not share. Zeroed storage is an empty table. */
#pragma once

#include "common/buffer.h"
#include "common/containers/vec.h"
#include "record/symbols/function.h"

enum { TABLE_NAME_SIZE = 512 }; /* KSYM_NAME_LEN */

/* An entry at which decoding can start. */
struct name_restart {
    uint64_t address;
    size_t offset;
};

struct name_table {
    struct buffer entries;
    VEC(struct name_restart) restarts;
    size_t count;

    /* The last entry, which a better alias overrides. */
    uint64_t last_address;
    bool last_is_global;
    char last_name[TABLE_NAME_SIZE];
};

/* `address` is not below that of the entry before. */
void name_table_add(struct name_table *table, uint64_t address, const char *name, bool is_global);
/* A function lasts until the next one, and the last one for ever. Its name goes into `name`. */
struct function name_table_find(const struct name_table *table, uint64_t address,
                                char name[TABLE_NAME_SIZE]);
/* In order of address, with those aliases that a better one overrides. */
void name_table_visit(const struct name_table *table,
                      void (*visit)(void *context, uint64_t address, const char *name),
                      void *context);
void name_table_deinit(struct name_table *table);
