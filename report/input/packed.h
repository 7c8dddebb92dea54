/* What `report pack` adds to a recording, so that it reads the same without the binaries: the
 * answers that they gave. docs/file-format.md has the layouts. */
#pragma once

#include "common/containers/blob_set.h"
#include "common/containers/key_set.h"
#include "common/perf/extension.h"

/* As the fields of recording_info. */
enum { PACKED_BYTECODE = 1, PACKED_HIDES_LOSSES = 2, PACKED_WEIGHS_WAITS = 4 };

/* What a sample's chain cannot say. It travels in the sample's `transaction`. */
struct packed_tag {
    uint8_t end;     /* An enum stack_end. */
    uint8_t span;    /* An enum wait_span. */
    uint64_t blamed; /* An address in the binary that stopped the walk, or 0. */
};

enum { BLAMED_ALIGNMENT = 256 }; /* Of `blamed`. */

uint64_t packed_tag_encode(struct packed_tag tag);
struct packed_tag packed_tag_decode(uint64_t word);

/* The first step of a place is in its own function, and each further one in an inlined function. */
struct packed_step {
    const char *function, *file; /* "" if unknown. */
    uint32_t line;
};

/* The best that a binary's names could be taken from. It decides the advice on missing ones. */
enum name_origin {
    ORIGIN_NONE,
    ORIGIN_OTHER_RECORDER, /* Symbols that it stored. */
    ORIGIN_OUR_RECORDER,
    ORIGIN_STRIPPED_FILE,
    ORIGIN_WHOLE_FILE,
};

/* One byte of code. */
struct packed_place {
    uint64_t location;
    uint64_t address; /* In the ELF file, or UINT64_MAX. */
    bool bounded;     /* Whether the next two are known. */
    uint64_t offset, size;
    const struct packed_step *steps;
    size_t step_count; /* At least 1. */
    enum name_origin origin;
};

enum { PACKED_STEPS_MAX = 256, PACKED_STRING_MAX = 60000 };

/* Zeroed storage is ready. */
struct place_writer {
    struct blob_set strings; /* Those that it has written. */
    struct buffer pending;   /* Places that wait for their record. */
    struct extension_binary binary;
    int32_t pid;
};

/* Starts on a binary. `pid` is 0 but for JIT code. */
void place_writer_begin(struct place_writer *writer, struct extension_binary binary, int32_t pid);
void place_writer_add(struct place_writer *writer, const struct packed_place *place,
                      struct buffer *out);
void place_writer_end(struct place_writer *writer, struct buffer *out);
void place_writer_deinit(struct place_writer *writer);

/* A recording's places. Zeroed storage has none. */
struct place_table {
    VEC(const char *) strings;
    KEY_MAP(struct packed_place) places; /* By owner and location. */
    struct arena storage;
};

void place_table_take_string(struct place_table *table, struct cursor *body);
/* The rest of a record, behind its binary, for which `binary` is the caller's number. */
void place_table_take_places(struct place_table *table, uint32_t binary, struct cursor *body);
/* NULL if there is none. It lasts until more are taken. */
const struct packed_place *place_table_find(const struct place_table *table, uint32_t binary,
                                            int32_t pid, uint64_t location);
void place_table_deinit(struct place_table *table);
