/* Finds, on this machine, the files that stand for a recorded binary. A file with another build id
 * is never used, and this machine's own files stand in only for a recording that was made here or
 * where the build id proves them the same. */
#pragma once

#include "common/cli.h"
#include "common/elf.h"
#include "report/profile/binary.h"

/* A string is NULL if not given. */
struct symbol_settings {
    const char *sysroot;
    cli_list binaries;
    const char *objdump, *addr2line, *kallsyms, *vmlinux;
    bool no_cache;
};

struct located_file {
    const char *path; /* NULL for an image that the recording holds. */
    struct elf elf;
};

/* Either may be NULL, and both may be the same file. */
struct binary_files {
    const struct located_file *code;  /* It has the instructions and the true segments. */
    const struct located_file *debug; /* It has the most symbols and debug sections. */
};

/* NULL if a setting names something that cannot be read. `settings` outlives the locator. */
struct locator *locator_create(const struct symbol_settings *settings);
void locator_destroy(struct locator *locator);

/* Searches once for each binary. The files stay mapped while the locator lives. */
struct binary_files locator_find(struct locator *locator, const struct binary *binary);
