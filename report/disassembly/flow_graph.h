/* A function's basic blocks, with their weights, and the ways from one to another. Data in the
 * code belongs to no block, and a call ends none. */
#pragma once

#include "report/disassembly/listing.h"

enum edge_kind {
    EDGE_NEXT,    /* It runs on into the next block. */
    EDGE_JUMP,    /* A branch that is taken. */
    EDGE_TABLE,   /* A case of a jump table. */
    EDGE_GUESSED, /* From an indirect jump to a block that nothing else leads to. */
};

struct flow_edge {
    uint32_t from, to; /* Blocks. */
    enum edge_kind kind;
};

struct basic_block {
    uint32_t first, count;  /* Instructions of the listing. */
    struct weight *weights; /* One for each event. */
    bool leaves;            /* It may return, or jump out of the function. */
};

struct flow_graph {
    VEC(struct basic_block) blocks; /* In address order; the first is the entry. */
    VEC(struct flow_edge) edges;    /* In order of `from`, then `to`; each pair once. */
    struct weight *weights;
};

void flow_graph_init(struct flow_graph *graph, const struct listing *listing, size_t event_count);
void flow_graph_deinit(struct flow_graph *graph);
