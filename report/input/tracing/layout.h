/* Where a tracepoint's fields lie in its raw data, from the `format` file that tracefs gave. */
#pragma once

#include "common/containers/arena.h"
#include "common/containers/vec.h"
#include "report/input/tracepoint.h"

enum { TRACEPOINT_FIELDS_MAX = 256 };

/* A constant of the kernel, which an event gives only by its address. */
struct kernel_string {
    uint64_t address;
    const char *text;
};

struct traced_kernel {
    bool swap;
    uint8_t long_size;
    VEC(struct kernel_string) strings; /* By address, in the arena. */
};

enum field_place {
    PLACE_FIXED,
    PLACE_REST,     /* From its offset to the end of the event. */
    PLACE_DATA_LOC, /* A u32 holds its size and offset, 16 bits each. */
    PLACE_REL_LOC,  /* The same, with the offset counted from behind that u32. */
};

enum field_shape { SHAPE_INTEGER, SHAPE_POINTER, SHAPE_STRING, SHAPE_BYTES };

struct field_layout {
    const char *name;
    uint32_t offset, size;
    enum field_place place;
    enum field_shape shape;
    uint8_t item_size; /* 0 for SHAPE_BYTES. */
    bool is_array, is_signed;
};

struct tracepoint {
    const char *name;
    uint64_t id;
    const struct traced_kernel *kernel;
    const struct field_layout *fields;
    size_t field_count, common_count;      /* The common ones come first. */
    const struct expression *print_format; /* NULL if it is not understood. */
};

/* NULL if `text`, which gets cut up, is no format. The result is in `storage`. Its print format is
 * left to the caller, who is pointed to the text of it, if it has one. */
struct tracepoint *layout_parse(char *text, const char *system, const struct traced_kernel *kernel,
                                struct arena *storage, const char **print_format);

/* Without data if the field lies outside `raw`. */
struct span field_bytes(const struct tracepoint *tracepoint, const struct field_layout *field,
                        struct span raw);
