/* The options that several views share. A string is NULL if not given. */
#pragma once

#include "common/cli.h"
#include "report/binaries/locator.h"
#include "report/input/recording.h"
#include "report/profile/filter.h"
#include "report/replay/field_picker.h"

enum format { FORMAT_TEXT = 1, FORMAT_JSON = 2, FORMAT_CSV = 4, FORMAT_HTML = 8 };

struct options {
    cli_list files;   /* At least one. */
    cli_list command; /* The operands of a view with a command line of its own. */
    const char *output, *format_name;
    enum format format; /* One that the view offers; 0 in an export. */
    bool no_config, quiet, verbose, help, version;

    struct input_settings input;
    struct symbol_settings symbols;
    struct filter_settings filter;
    struct field_names fields; /* Samples that differ in these count apart. */
    bool inline_frames, join;
    bool files_were_given;

    /* A view that uses one of these has a row for it, with its meaning there. */
    uint64_t limit;       /* 0 if not given. */
    double percent_limit; /* Negative if not given. */
    bool children, callers, weigh_samples, full_names;
    cli_list source; /* Each is DIR or OLD=NEW. */
};

/* A bit for each heading of `shared_options`, in their order. Every view takes the first. */
enum {
    TAKES_BINARIES = 1 << 1,
    TAKES_LINES = 1 << 2,
    TAKES_SAMPLE_FILTERS = 1 << 3,
    TAKES_CODE_FILTERS = 1 << 4,
    TAKES_ALL = TAKES_BINARIES | TAKES_LINES | TAKES_SAMPLE_FILTERS | TAKES_CODE_FILTERS,
};

extern const struct cli shared_options;

/* Whether a row of `shared_options` stands under one of the headings in `takes`. */
bool options_include(unsigned takes, const struct cli_option *row);
/* 0 if there is none of that name. */
enum format options_find_format(const char *name);
/* "text, json". The caller frees it. */
char *options_list_formats(unsigned formats);
bool options_set_weight(void *field, const char *value, const char *option);

/* Rows for a view's own table. */
/* clang-format off */
#define SHARED(field) offsetof(struct options, field)
#define OPTION_LIMIT(help) {"limit", 0, "N", help, cli_set_integer, SHARED(limit)}
#define OPTION_PERCENT_LIMIT(help) {"percent-limit", 0, "P", help, cli_set_number, SHARED(percent_limit)}
#define OPTION_FULL_NAMES {"full-names", 0, NULL, "do not shorten C++, Rust and Go names", cli_set_flag, SHARED(full_names)}
#define OPTION_WEIGHT {"weight", 0, "period|samples", "what a stack weighs; default period", options_set_weight, SHARED(weigh_samples)}
#define OPTION_SOURCE {"source", 0, "DIR|OLD=NEW", "show source from DIR, or with a path's OLD start changed to NEW; repeatable", cli_add_text, SHARED(source)}
#define OPTION_CHILDREN {"children", 0, NULL, "add to each function what it calls", cli_set_flag, SHARED(children)}, {"no-children", 0, NULL, NULL, cli_clear_flag, SHARED(children)}
#define OPTION_CALLERS {"callers", 0, NULL, "go from each sampled function to its callers", cli_set_flag, SHARED(callers)}, {"callees", 0, NULL, "go from each function to what it calls (the default)", cli_clear_flag, SHARED(callers)}
/* clang-format on */
