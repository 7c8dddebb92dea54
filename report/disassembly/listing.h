/* The instructions of a profile's functions, with the weight that each one was sampled with. */
#pragma once

#include "report/disassembly/branches.h"
#include "report/disassembly/code_piece.h"
#include "report/disassembly/source_file.h"
#include "report/symbols/namer.h"

struct instruction {
    uint64_t address;
    const char *text; /* Without raw bytes or tabs. Any bytes. */
    bool is_data;     /* A literal pool or a jump table. */
    struct branch branch;
    struct weight *weights; /* One for each event; NULL if it has no samples. */

    const char *file; /* NULL if unknown. Equal paths have the same pointer. */
    uint32_t line;
    const char *source; /* The text of that line, or NULL. Any bytes. */
};

/* Where samples fell in a function whose instructions cannot be had. */
struct sampled_place {
    uint64_t address;  /* As in a frame: it may be NO_ADDRESS. */
    uint64_t location; /* As in a frame. */
    struct weight *weights;
};

struct listing {
    uint32_t function;
    struct weight *weights; /* One for each event. The instructions' weights add up to these. */
    VEC(struct instruction) instructions; /* In address order. */
    table_jump_list table_jumps;          /* In order of `from`. */

    /* NULL, or why there are no instructions, and what mends that. */
    const char *problem;
    bool has_code;                    /* Its bytes were found, so a problem is objdump's. */
    VEC(struct sampled_place) places; /* In order. Only a listing with a problem has them. */
};

/* It owns all that its listings point to. */
struct listings {
    VEC(struct listing) of_function;
    struct arena storage;
    struct blob_set files;
    VEC(struct source_file) sources; /* Beside the files. */
};

/* What listings are made from. */
struct listing_inputs {
    struct profile *profile; /* Named, and it does not change. */
    struct locator *locator;
    struct namer *namer;
    const struct symbol_settings *settings;
    const cli_list *source_rules; /* See source_file.h. NULL to leave out source lines. */
};

void listings_deinit(struct listings *listings);

/* The text of any line of an instruction's `file`. NULL if unknown. */
const char *listings_source_line(struct listings *listings, const char *file, uint32_t line);

/* Where a bucket's samples fell, in the real function even if inlined frames lie above it. */
const struct frame *listing_sampled_frame(struct profile *profile, const struct bucket *bucket);

static inline struct weight instruction_weight(const struct instruction *instruction, size_t event)
{
    return instruction->weights ? instruction->weights[event] : (struct weight){0};
}

/* The index of the instruction that holds an address, or NO_ID if that lies before the first. */
uint32_t listing_find(const struct listing *listing, uint64_t address);
