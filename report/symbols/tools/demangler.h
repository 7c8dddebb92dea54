/* Demangles the names that did not pass through `objdump -C`: those stored in a recording, and
 * those of PLT entries. Collect them, run once, then ask. Zeroed storage is an empty demangler. */
#pragma once

#include "common/containers/blob_set.h"
#include "report/symbols/tools/toolbox.h"

struct demangler {
    struct blob_set mangled, results;
    VEC(const char *) plain; /* Beside `mangled`, as far as that has been run. */
    bool warned;
};

/* Returns the demangler's copy of the name, or NULL if that is not a mangled one. */
const char *demangler_add(struct demangler *demangler, const char *name);
/* One c++filt run for what was added since the last. Without that tool, names stay as they are. */
void demangler_run(struct demangler *demangler, struct toolbox *toolbox, uint16_t machine);
/* `name` itself unless it was added before the last run; else text that the demangler owns. */
const char *demangler_result(const struct demangler *demangler, const char *name);
void demangler_deinit(struct demangler *demangler);
