#include "common/unwind/exidx_entry.h"

#include "common/containers/sorted.h"
#include "common/machine/table.h"

#define COMPACT_MODEL 0x80000000U
enum { CANNOT_UNWIND = 1, LAST_PERSONALITY = 2 };

struct exidx_table exidx_table_of(const struct elf *elf)
{
    struct exidx_table table = {.elf = elf};
    struct elf_segment segment;

    if (machine_of_elf(elf->machine)->has_exidx &&
        elf_find_segment(elf, SEGMENT_ARM_EXIDX, &segment)) {
        table.address = segment.address;
        table.entries = span_part(elf->image, segment.offset, segment.file_size);
    }
    return table;
}

/* Where the signed 31-bit offset in `word`, which lies at `place`, points. */
static uint32_t prel31_target(uint64_t place, uint32_t word)
{
    return (uint32_t)place + ((word & 0x3fffffff) - (word & 0x40000000));
}

static uint32_t word_at(const struct exidx_table *table, size_t offset)
{
    uint32_t word = load_u32(table->entries.data + offset);
    return table->elf->swap ? swap_u32(word) : word;
}

static uint64_t start_at(const void *context, size_t index)
{
    const struct exidx_table *table = context;
    size_t offset = index * EXIDX_ENTRY_SIZE;
    return prel31_target(table->address + offset, word_at(table, offset)) & ~1U;
}

static void append_low_bytes(struct exidx_entry *entry, uint32_t word, unsigned count)
{
    while (count--)
        entry->instructions[entry->size++] = (uint8_t)(word >> 8 * count);
}

static void read_extab(const struct elf *elf, uint64_t address, struct exidx_entry *entry)
{
    struct cursor c = cursor_over(elf_bytes_at(elf, address), elf->swap);
    uint32_t word = cursor_u32(&c), personality = word >> 24 & 0x7f, extra_words = 0;

    if (!(word & COMPACT_MODEL)) {
        /* The routines of GCC and LLVM keep a count and the same instructions behind this word. */
        word = cursor_u32(&c);
        entry->has_personality = true;
        extra_words = word >> 24;
        append_low_bytes(entry, word, 3);
    } else if (personality == 0) {
        append_low_bytes(entry, word, 3);
    } else if (personality <= LAST_PERSONALITY) {
        extra_words = word >> 16 & 0xff;
        append_low_bytes(entry, word, 2);
    }
    for (uint32_t i = 0; i < MIN(extra_words, EXIDX_EXTRA_WORDS_MAX); i++)
        append_low_bytes(entry, cursor_u32(&c), 4);
    if (c.overrun || extra_words > EXIDX_EXTRA_WORDS_MAX)
        entry->size = 0;
}

struct exidx_entry exidx_entry_at(const struct exidx_table *table, size_t index)
{
    size_t offset = index * EXIDX_ENTRY_SIZE;
    struct exidx_entry entry = {.address = table->address + offset,
                                .start = start_at(table, index)};
    uint32_t word = word_at(table, offset + 4);

    if (word >> 24 == COMPACT_MODEL >> 24)
        append_low_bytes(&entry, word, 3);
    else if (!(word & COMPACT_MODEL) && word != CANNOT_UNWIND)
        read_extab(table->elf, prel31_target(entry.address + 4, word), &entry);
    return entry;
}

bool exidx_find(const struct exidx_table *table, uint64_t address, struct exidx_entry *entry)
{
    size_t count = sorted_search(table, exidx_count(table), start_at, address);
    if (count == 0)
        return false;
    *entry = exidx_entry_at(table, count - 1);
    return entry->size > 0;
}
