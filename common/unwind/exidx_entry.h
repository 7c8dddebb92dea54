/* Finding an entry of .ARM.exidx and its unwinding instructions (ARM IHI 0038, sections 6 and 7).
 * The host interprets them; the device only checks them before libunwind may see them. */
#pragma once

#include "common/elf.h"

/* libunwind copies the instructions into a buffer of this many words, unchecked. Compilers stay
 * well below it. */
enum { EXIDX_ENTRY_SIZE = 8, EXIDX_EXTRA_WORDS_MAX = 5 };

struct exidx_table {
    const struct elf *elf;
    uint64_t address;
    struct span entries;
};

struct exidx_entry {
    uint64_t address; /* Of the entry itself. */
    uint64_t start;   /* Of its code. The linker merges neighbours that unwind alike. */
    bool has_personality;
    size_t size; /* Of the instructions: 0 for "cannot unwind", and for a damaged entry. */
    uint8_t instructions[3 + 4 * EXIDX_EXTRA_WORDS_MAX];
};

/* It has no entries if the file has no table. */
struct exidx_table exidx_table_of(const struct elf *elf);
struct exidx_entry exidx_entry_at(const struct exidx_table *table, size_t index);
/* False unless an entry with instructions covers the address. */
bool exidx_find(const struct exidx_table *table, uint64_t address, struct exidx_entry *entry);

static inline size_t exidx_count(const struct exidx_table *table)
{
    return table->entries.size / EXIDX_ENTRY_SIZE;
}
