/* Has objdump print the symbols of many files. Starting it takes longer than reading a small file,
 * so small files share a run. Zeroed storage has nothing to do. */
#pragma once

#include "report/symbols/tools/tool_batch.h"

struct symbol_runs {
    VEC(struct symbol_run *) runs;
};

/* The tool and the file outlive the runs. The order of the files is that of the runs. */
void symbol_runs_add(struct symbol_runs *runs, const struct tool *objdump,
                     const struct located_file *file, void *subject);
/* As tool_batch_run(). `finished` gets, for each file, what a run on it alone would have given. */
void symbol_runs_finish(struct symbol_runs *runs, const char *activity, tool_finished *finished,
                        void *context);

/* Whether objdump was asked for exported symbols in this run. LLVM's cannot be before version 11.
 */
bool symbol_run_had_exports(const struct host_tool *result);
