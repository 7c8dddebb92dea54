#include "report/disassembly/arm/a64_pools.h"

#include "common/memory.h"

enum { WORD = 4 };

/* How many words an `ldr` or `ldrsw` of a literal loads; 0 for any other instruction. */
static size_t words_loaded(uint32_t instruction)
{
    static const uint8_t of_integers[] = {1, 2, 1, 0}, of_vectors[] = {1, 2, 4, 0};
    if ((instruction & 0x3b000000) != 0x18000000)
        return 0;
    return (instruction & BIT(26) ? of_vectors : of_integers)[instruction >> 30];
}

/* In words from the instruction, modulo the size of the result. */
static size_t literal_distance(uint32_t instruction)
{
    size_t sign = (size_t)1 << 18;
    return ((instruction >> 5 & 0x7ffff) ^ sign) - sign;
}

void a64_find_pools(struct code_piece *piece, const uint64_t *sampled, size_t sampled_count)
{
    size_t count = piece->bytes.size / WORD;
    bool *is_data = xcalloc(count, sizeof *is_data);

    /* Instructions are little-endian, also in a big-endian program. */
    struct cursor c = cursor_over(piece->bytes, machine_is_big_endian());
    for (size_t at = 0; at < count; at++) {
        uint32_t instruction = cursor_u32(&c);
        size_t literal = at + literal_distance(instruction);
        size_t words = is_data[at] ? 0 : words_loaded(instruction);
        for (; words && literal < count; words--)
            is_data[literal++] = true;
    }
    for (size_t i = 0; i < sampled_count; i++)
        if ((sampled[i] - piece->address) / WORD < count)
            is_data[(sampled[i] - piece->address) / WORD] = false;

    for (size_t at = 0; at < count; at++)
        if (at == 0 || is_data[at] != is_data[at - 1])
            vec_push(&piece->regions, (struct region){piece->address + at * WORD,
                                                      is_data[at] ? CONTENT_DATA : CONTENT_A64});
    free(is_data);
}
