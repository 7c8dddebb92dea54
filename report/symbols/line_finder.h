/* The source of many addresses in many binaries: from one addr2line run for each binary, or from
 * our own readers where that cannot find the lines. */
#pragma once

#include "report/symbols/tools/position.h"
#include "report/symbols/tools/toolbox.h"

struct line_question {
    const struct binary *binary;
    uint64_t address;
    size_t subject; /* The caller's. */
    bool is_cplusplus;
};

/* Set the first six fields in zeroed storage. */
struct line_finder {
    struct locator *locator;
    struct toolbox *toolbox;
    bool inlined;        /* Without it, an answer may have only the innermost line. */
    bool tools_optional; /* A missing addr2line is only worth a warning. */
    void (*answer)(void *context, const struct line_question *question,
                   const source_positions *positions); /* There is at least one. */
    void *context;

    VEC(struct line_question) questions; /* About binaries that have lines. */
};

/* Whether questions can be asked about the binary with this debug file, which may be NULL. */
bool line_finder_can_read(const struct located_file *debug);
/* Answers those of the questions that have an answer, in any order, and releases them all. */
bool line_finder_run(struct line_finder *finder);
