/* The files that stand for a binary on this machine, and the options that say where they lie. */
#pragma once

#include "common/buffer.h"
#include "common/cli.h"
#include "common/elf.h"
#include "report/binaries/binary.h"

/* While `report run` gathers binaries: each that is found goes into the store, and what this
 * machine lacks comes over the link. */
struct harvest {
    struct link *link;             /* May be NULL. */
    struct buffer fetched, missed; /* Lists for a message. */
    uint64_t bytes;
};

/* A string is NULL if not given. */
struct symbol_settings {
    const char *sysroot;
    cli_list binaries;
    const char *objdump, *addr2line, *kallsyms, *vmlinux;
    struct harvest *harvest; /* NULL but during one. */
    bool no_cache;
    bool tools_optional; /* Without objdump or addr2line, names and lines are merely missing. */
};

struct located_file {
    const char *path; /* NULL for an image that the recording holds. */
    struct elf elf;
    uint64_t modified; /* When it was found. */
};

/* For one with a path. A tool that opens it later may else have read another file. */
bool located_file_is_untouched(const struct located_file *file);

/* Either may be NULL, and both may be the same file. */
struct binary_files {
    const struct located_file *code;  /* It has the instructions and the true segments. */
    const struct located_file *debug; /* It has the most symbols and debug sections. */
};

/* A further file that debug information names. */
struct companion {
    const char *name;
    const char *folder; /* Where the build ran, if a relative name counts from there. */
    struct build_id id; /* Empty if it has none. */
};

typedef VEC(char *) file_paths;
