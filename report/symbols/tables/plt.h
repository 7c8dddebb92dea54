/* Names such as `puts@plt` for the stubs of the procedure linkage table, which no symbol table
 * lists. Linkers lay stubs out in many ways, so each is decoded as far as the GOT slot that it
 * jumps through, and the relocation of that slot has the name. */
#pragma once

#include "common/elf.h"
#include "report/symbols/tables/symbol_table.h"

struct plt {
    const struct elf *elf;
    uint64_t start, end; /* Around all its sections. */
    bool decoded;
    struct symbol_table stubs; /* Their names are still mangled. */
};

/* `elf` outlives the PLT, which is decoded only once an address falls in it. */
void plt_init(struct plt *plt, const struct elf *elf);
void plt_deinit(struct plt *plt);

/* One of `plt->stubs`, or NULL. `functions` names the targets of the file's own ifuncs. */
const struct symbol *plt_find(struct plt *plt, const struct symbol_table *functions,
                              uint64_t address);
