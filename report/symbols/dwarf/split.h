/* DWARF that is spread over several files. With -gsplit-dwarf a program keeps only a skeleton of
 * each unit, and the rest is in a .dwo file, or with other units in a .dwp package. dwz moves what
 * several programs have in common to one shared file. */
#pragma once

#include "report/binaries/locator.h"
#include "report/symbols/dwarf/unit.h"

/* The sections of one ELF file, unpacked. */
struct dwarf_sections {
    struct span bytes[DWARF_SECTION_COUNT];
    struct span package_index;
    bool swap;
    struct buffer storage[DWARF_SECTION_COUNT + 1];
};

void dwarf_sections_init(struct dwarf_sections *sections, const struct located_file *file,
                         bool is_split);
void dwarf_sections_deinit(struct dwarf_sections *sections);

/* Sets up `file` over all of the sections, and reads its units. */
void dwarf_open_whole(struct dwarf_file *file, const struct dwarf_sections *sections,
                      struct dwarf_file *shared);
/* The same over the part of a .dwo or .dwp that goes with `skeleton`. Returns that unit, or NULL if
 * it is not there. Release `file` in either case. */
const struct dwarf_unit *dwarf_open_split(struct dwarf_file *file,
                                          const struct dwarf_sections *sections,
                                          const struct dwarf_unit *skeleton);

/* How a file names its shared file. That one has the same `id`, and no path. */
struct shared_link {
    const char *path;
    struct build_id id;
};

struct shared_link dwarf_shared_link(const struct elf *elf);
