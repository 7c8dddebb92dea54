#include "common/unwind/code_window.h"

#include <stdlib.h>

#include "common/memory.h"

/* Analysis mostly looks ahead, for a return. */
enum { BEHIND = 4 << 10, WINDOW_SIZE = 16 << 10 };

bool code_window_move(struct code_window *window, memory_reader *read, const struct sample *sample,
                      const struct mapping *mapping, uint64_t pc)
{
    uint64_t start = (pc - MIN(pc - mapping->start, BEHIND)) & ~UINT64_C(3);
    size_t size = (size_t)MIN(mapping->end - start, WINDOW_SIZE);
    uint8_t *fresh = xmalloc(size);

    if (read(sample->tid, start, fresh, size)) {
        free(window->storage);
        *window = (struct code_window){
            sample->pid, {.bytes = {fresh, size}, .address = start, .entry = NO_POSITION}, fresh};
    } else {
        free(fresh);
    }
    return window->pid == sample->pid && code_position(&window->code, pc) != NO_POSITION;
}

void code_window_deinit(struct code_window *window)
{
    free(window->storage);
}
