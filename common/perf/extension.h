/* Our own data in a perf.data. It travels in records of the retired type 65, which Linux perf
 * skips, behind a magic number. docs/file-format.md has the layouts. A reader skips the kinds that
 * it does not know, and any bytes behind the fields that it knows. */
#pragma once

#include "common/build_id.h"
#include "common/perf/sample.h"

enum { FORMAT_VERSION = 1 };
enum { CAVEATS_MAX = 32 }; /* In one recording. */

enum extension_kind {
    EXTENSION_VERSION = 1,      /* u32 format version, u32 RECORDING_ flags. It comes first. */
    EXTENSION_SYMBOLS = 2,      /* See below. */
    EXTENSION_STACK_ENDS = 3,   /* See below. */
    EXTENSION_VDSO = 4,         /* u32 total size, u32 offset, u32 size, that part of the image. */
    EXTENSION_END = 5,          /* Nothing. It closes a pipe-mode stream that was not cut short. */
    EXTENSION_TRACING_DATA = 6, /* In parts, as the vDSO is: the body of that feature. */
    EXTENSION_CAVEAT = 7,       /* A string: a warning that record gave about the figures. */
    EXTENSION_IDENTITY = 8,     /* A binary, whose identity is no build id. */
    EXTENSION_BREAK = 9,        /* u64 time. Switches just before or after it may be missing. */

    /* From `report pack`; see report/input/packed.h. */
    EXTENSION_PACKED = 16, /* u32 PACKED_ flags, then for each event: u8 its periods are time. */
    EXTENSION_STRING = 17,
    EXTENSION_PLACES = 18,
};

enum {
    /* A sample with a user chain and no registers was unwound to the start of its thread. */
    RECORDING_UNWOUND = 1 << 0,
    /* There is an event named "off-cpu", whose periods are nanoseconds spent blocked. */
    RECORDING_OFF_CPU = 1 << 1,
    /* It follows some threads, which have SWITCH records. The others appear only as their wakers,
     * and in SWITCH_CPU_WIDE records. */
    RECORDING_BYSTANDERS = 1 << 2,
};

/* Appends the head of a record. Append the payload, then call record_end() with the result. */
size_t extension_begin(struct buffer *out, enum extension_kind kind);
void extension_put_version(struct buffer *out, uint32_t flags);
/* Appends as many records as `whole` needs, for the kinds that come in parts. */
void extension_put_parts(struct buffer *out, enum extension_kind kind, struct span whole);
/* Takes the head off the body of a type 65 record. 0 if the record is not ours. */
uint32_t extension_open(struct cursor *body);

/* SYMBOLS and STACK_ENDS open with the binary that they are about, then list entries up to one
 * whose first byte is 0. A location is a file offset; in "[kernel.kallsyms]" it is the address, and
 * in a module the offset from its start. For JIT code, see jit_map.h. */
struct extension_binary {
    const char *path;
    struct build_id build_id;
};

struct extension_symbol {
    const char *name; /* Mangled. "" for a stripped function whose bounds are known. */
    uint64_t location, size;
    uint64_t address; /* The ELF virtual address, without the Thumb bit. */
};

/* The device stopped a walk at this pc, for this reason, and left the rest to the host. */
struct extension_stack_end {
    uint8_t end; /* An enum stack_end. */
    uint64_t location;
};

void extension_put_binary(struct buffer *out, const struct extension_binary *binary);
void extension_put_symbol(struct buffer *out, const struct extension_symbol *symbol);
void extension_put_stack_end(struct buffer *out, const struct extension_stack_end *stop);
/* Closes the list and the record. */
void extension_end_list(struct buffer *out, size_t start);

/* False at the end of the list, or on overrun. Strings point into the record. */
bool extension_take_binary(struct cursor *body, struct extension_binary *binary);
bool extension_take_symbol(struct cursor *body, struct extension_symbol *symbol);
bool extension_take_stack_end(struct cursor *body, struct extension_stack_end *stop);

/* A whole record that gives the identity of the later mappings of that path. A build id travels in
 * Linux perf's own record for it. */
void extension_put_identity(struct buffer *out, const struct extension_binary *binary);
/* False unless it is a record of either kind. */
bool extension_take_identity(struct record_header header, struct cursor body,
                             struct extension_binary *binary);
