/* The views. Each writes its result and returns the exit status. */
#pragma once

#include "report/options.h"

struct view {
    const char *name, *summary;
    enum exit_status (*run)(const struct options *options);
};

/* The first is the default. A NULL name ends them. */
extern const struct view views[];

enum view_format { FORMAT_TEXT = 1, FORMAT_JSON = 2, FORMAT_CSV = 4, FORMAT_HTML = 8 };

/* The format that was asked for, text by default. 0, with a message, if not among `offered`. */
enum view_format view_format(const struct options *options, unsigned offered);

enum exit_status top_run(const struct options *options);
enum exit_status tree_run(const struct options *options);
enum exit_status annotate_run(const struct options *options);
enum exit_status diff_run(const struct options *options);
enum exit_status script_run(const struct options *options);
enum exit_status info_run(const struct options *options);
enum exit_status dump_run(const struct options *options);
enum exit_status export_run(const struct options *options);
