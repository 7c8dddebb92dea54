/* The sites of JIT code, learnt from the running process where that can be read. */
#pragma once

#include "common/unwind/sites.h"
#include "common/unwind/walk.h"

/* A copy of the code that was read last. It is kept, so it still serves the last samples of a
 * process that has ended. Zeroed storage is an empty window. */
struct code_window {
    int32_t pid;
    struct code code;
    uint8_t *storage;
};

/* Finds the site of `pc`, and learns it if it is new or has grown old. */
uint32_t generated_code_site(struct sites *sites, struct code_window *window,
                             const struct walk_request *request, const struct mapping *mapping,
                             uint64_t pc, bool exact);
void code_window_deinit(struct code_window *window);
