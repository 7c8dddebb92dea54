/* The rows of an .aspt file. They are dumps of the runtime's structs, which have grown twice, and
 * nothing in the file says which version or pointer size wrote it. */
#pragma once

#include "report/input/field_writer.h"

enum { ARK_FRAMES_MAX = 100, ARK_PATH_MAX = 4096 };

/* Module keys that no row declares. */
enum { ARK_KEY_BRIDGE = 1, ARK_KEY_DYNAMIC = 2 };

enum ark_status { ARK_STATUS_UNSET, ARK_STATUS_RUNNING, ARK_STATUS_SUSPENDED };

struct ark_layout {
    const char *name;
    uint8_t word_size, frame_size;
};

enum ark_row_kind { ARK_ROW_MODULE, ARK_ROW_SAMPLE, ARK_ROW_END, ARK_ROW_CUT, ARK_ROW_MALFORMED };

struct ark_row {
    /* A module. */
    uint64_t key;
    uint32_t checksum;
    struct span path;

    /* A sample. */
    uint32_t thread;
    enum ark_status status;
    size_t depth;
    struct span frames;
};

struct ark_frame {
    uint64_t key;
    uint32_t method; /* The offset of its record in the module's file. */
};

/* The format has no magic, so try the others first. */
bool ark_recognize(struct span head);
/* NULL if there is none of that name. */
const struct ark_layout *ark_layout_named(const char *name);
/* The layout under which most of the file makes sense. */
const struct ark_layout *ark_layout_by_fit(struct span file);

/* Ark's devices are little-endian, as its .abc files and their archives always are. */
static inline struct cursor little_endian_cursor(struct span bytes)
{
    return cursor_over(bytes, machine_is_big_endian());
}

/* `rows` moves on only past a module or a sample. */
enum ark_row_kind ark_row_read(const struct ark_layout *layout, struct cursor *rows,
                               struct ark_row *row);
/* Frame 0 is the innermost. */
struct ark_frame ark_row_frame(const struct ark_layout *layout, const struct ark_row *row,
                               size_t index);
/* Reads the next row, which is at `offset`, and writes its fields. False if there is none. */
bool ark_row_dump(const struct ark_layout *layout, struct cursor *rows, size_t offset,
                  const struct field_writer *out);
