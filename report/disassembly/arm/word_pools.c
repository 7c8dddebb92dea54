#include "report/disassembly/arm/word_pools.h"

#include "common/machine/instruction.h"
#include "common/memory.h"

enum { WORD = 4 };

void word_pools_find(const struct machine *machine, struct code_piece *piece,
                     const uint64_t *sampled, size_t sampled_count)
{
    const struct code code = {.machine = machine, .bytes = piece->bytes};
    enum content content = (enum content)machine->mapping_symbol;
    size_t count = piece->bytes.size / WORD;
    bool *is_data = xcalloc(count, sizeof *is_data);

    for (uint32_t at = 0; at < count; at++) {
        struct decoded instruction;
        instruction_decode(&code, at * WORD, &(uint8_t){0}, &instruction);
        size_t literal = instruction.target / WORD;
        size_t words = is_data[at] ? 0 : instruction.literal_size / WORD;
        for (; words && literal < count; words--)
            is_data[literal++] = true;
    }
    for (size_t i = 0; i < sampled_count; i++)
        if ((sampled[i] - piece->address) / WORD < count)
            is_data[(sampled[i] - piece->address) / WORD] = false;

    for (size_t at = 0; at < count; at++)
        if (at == 0 || is_data[at] != is_data[at - 1])
            vec_push(&piece->regions, (struct region){piece->address + at * WORD,
                                                      is_data[at] ? CONTENT_DATA : content});
    free(is_data);
}
