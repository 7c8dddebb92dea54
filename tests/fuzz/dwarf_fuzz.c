/* DWARF. One ELF file serves as the program, as its shared file and as its .dwo or .dwp. */
#include "report/symbols/dwarf/inquiry.h"
#include "report/symbols/dwarf/split.h"
#include "tests/fuzz/fuzz.h"

/* Each unit may cost a pass over all split units. */
enum { UNITS_MAX = 16 };

static void check_positions(void *context, uint64_t address, const source_positions *positions)
{
    (void)context;
    require(address % 64 == 0 && positions->count > 0);
    vec_for_each (const struct source_position, position, positions) {
        touch_span(position->function);
        touch_span(position->file);
    }
}

static void ask(const struct dwarf_file *file, const struct dwarf_sections *pieces)
{
    uint64_t addresses[64];
    struct dwarf_inquiry inquiry = {addresses, COUNT_OF(addresses), .visit = check_positions};

    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        addresses[i] = 64 * i;
    for (size_t i = 0; i < MIN(file->units.count, UNITS_MAX); i++) {
        const struct dwarf_unit *unit = &file->units.items[i];
        struct dwarf_file split = {0};
        if (dwarf_inquiry_enter(&inquiry, unit))
            dwarf_inquiry_answer(&inquiry,
                                 unit->split_id ? dwarf_open_split(&split, pieces, unit) : unit);
        dwarf_file_deinit(&split);
    }
    dwarf_inquiry_deinit(&inquiry);
}

static void fuzz(struct span input)
{
    struct located_file located = {.path = "input"};
    struct dwarf_sections sections, pieces;
    struct dwarf_file file;
    if (!elf_init(&located.elf, input))
        return;

    touch_text(dwarf_shared_link(&located.elf).path);
    dwarf_sections_init(&sections, &located, false);
    dwarf_sections_init(&pieces, &located, true);
    dwarf_open_whole(&file, &sections, &file);
    ask(&file, &pieces);
    dwarf_file_deinit(&file);
    dwarf_sections_deinit(&sections);
    dwarf_sections_deinit(&pieces);
}
