#include "report/command/catalogue.h"

extern const struct view top_view, tree_view, annotate_view, diff_view, script_view, waits_view,
    processes_view, info_view, dump_view, run_view, pack_view, folded_view, svg_view, html_view,
    pprof_view, firefox_view, trace_view, lnt_view;

const struct view export_view = {
    .name = "export",
    .summary = "the profile for another tool, or as one HTML page",
    .examples = "report export -o profile.html\n"
                "report export --format svg --help\n",
    .takes = TAKES_ALL,
};

const struct view *const catalogue[] = {
    &top_view,   &tree_view,      &annotate_view, &diff_view, &script_view,
    &waits_view, &processes_view, &info_view,     &dump_view, &run_view,
    &pack_view,  &export_view,    &folded_view,   &svg_view,  &html_view,
    &pprof_view, &firefox_view,   &trace_view,    &lnt_view,  NULL,
};
