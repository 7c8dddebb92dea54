/* Finds the binutils, GNU's or LLVM's, that suit a binary's machine. Nothing is run to find them.
 */
#pragma once

#include "report/binaries/locator.h"
#include "report/host/host.h"

enum tool_kind {
    TOOL_OBJDUMP,
    TOOL_ADDR2LINE,
    /* LLVM's if there is one: GNU's cannot name an inlined C++ function that is static. */
    TOOL_ADDR2LINE_FOR_CPLUSPLUS,
    TOOL_DEMANGLER,
};

struct tool {
    VEC(char *) words; /* The program's path, then the arguments that the user gave with it. */
};

/* `settings` outlives the toolbox. */
NEVER_NULL struct toolbox *toolbox_create(const struct symbol_settings *settings);
void toolbox_destroy(struct toolbox *toolbox);

/* NULL, in silence, if there is none. The toolbox owns the result. */
const struct tool *toolbox_find(struct toolbox *toolbox, enum tool_kind kind, uint16_t machine);
/* Whether the user named this tool, so that doing without it would hide a mistake. */
bool toolbox_was_told(const struct toolbox *toolbox, enum tool_kind kind);
/* Why toolbox_find() gave NULL, and what mends that. The caller frees it. */
NEVER_NULL char *toolbox_describe_absence(const struct toolbox *toolbox, enum tool_kind kind,
                                          uint16_t machine);
/* Such as "install binutils-aarch64-linux-gnu or llvm, or name one with --objdump". */
NEVER_NULL char *toolbox_remedy(enum tool_kind kind, uint16_t machine);
