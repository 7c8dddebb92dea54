#include "record/symbols/jit_callers.h"

/* From the lowest address of JIT code to behind the highest. Empty if the process has none. */
static struct address_range bounds_of_jit_code(const struct binaries *binaries,
                                               const struct address_space *space)
{
    struct address_range bounds = {0};

    for (const struct mapping *mapping = address_space_next(space, 0); mapping;
         mapping = address_space_next(space, mapping->end)) {
        const struct binary *binary = binaries_find(binaries, mapping->object);
        if (binary && binary->pid)
            bounds =
                (struct address_range){bounds.end ? bounds.start : mapping->start, mapping->end};
    }
    return bounds;
}

void jit_callers_note(struct hits *hits, const struct binaries *binaries,
                      const struct address_space *space, const struct sample *sample)
{
    struct address_range bounds = bounds_of_jit_code(binaries, space);
    size_t word_size = sample->user_registers.abi == REGISTERS_32 ? 4 : 8;
    struct cursor words = cursor_over(sample->user_stack, false);

    while (bounds.end && cursor_left(&words)) {
        uint64_t call = cursor_uint(&words, word_size) - 1;
        const struct mapping *mapping =
            call >= bounds.start && call < bounds.end ? address_space_find(space, call) : NULL;
        const struct binary *binary = mapping ? binaries_find(binaries, mapping->object) : NULL;
        if (binary && binary->pid)
            hits_add(hits, space, call);
    }
}
