/* A copy of the JIT code around one address, read from the running process. It is kept, so it still
 * serves the last samples of a process that has ended. Zeroed storage is an empty window. */
#pragma once

#include "common/machine/code.h"
#include "common/perf/sample.h"
#include "common/process/address_space.h"

typedef bool memory_reader(int32_t tid, uint64_t address, void *bytes, size_t size);

struct code_window {
    int32_t pid;
    struct code code;
    uint8_t *storage;
};

/* Sets `code` to what lies around `pc` in the mapping. False if that cannot be had. */
bool code_window_move(struct code_window *window, memory_reader *read, const struct sample *sample,
                      const struct mapping *mapping, uint64_t pc);
void code_window_deinit(struct code_window *window);
