/* A listing while it is being made, and the steps that make it. Private to report/disassembly. */
#pragma once

#include "report/disassembly/listing.h"
#include "report/symbols/tools/toolbox.h"

struct draft {
    struct listing *listing;
    const struct function *function;
    const struct binary *binary;
    struct binary_files files;

    VEC(uint64_t) sampled;  /* Addresses, in no order. */
    uint64_t location_bias; /* Add to an address for a frame's `location`. */
    uint64_t end;           /* Of the addresses to list. */
    bool has_size;          /* Else it is listed up to its last sample. */
    bool labels_are_true;   /* objdump has read the file's own, full symbol table. */
};

struct drafts {
    struct listings *listings;
    struct listing_inputs from;
    struct toolbox *toolbox;
    VEC(struct draft) all; /* Those with code to list, by binary and then by address. */
};

/* How many drafts, from the one at `first` on, are of the same binary. */
static inline size_t drafts_of_binary(const struct drafts *drafts, size_t first)
{
    size_t end = first;
    while (end < drafts->all.count &&
           drafts->all.items[end].binary == drafts->all.items[first].binary)
        end++;
    return end - first;
}

/* Sets the listing's problem. It frees `text`. */
static inline void drafts_give_up(struct drafts *drafts, struct listing *listing, char *text)
{
    listing->problem = arena_copy(&drafts->listings->storage, text, strlen(text));
    free(text);
}

/* Gives the listings their instructions, with objdump's own text. */
void drafts_disassemble(struct drafts *drafts);
/* Puts our names in the text, and spaces for its tabs. */
void drafts_label(struct drafts *drafts);
void drafts_find_source(struct drafts *drafts);
