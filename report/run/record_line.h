/* The part of run's command line that is record's. It is handed on as typed, and record judges it;
 * we only have to know which options take a value. */
#pragma once

#include "common/cli.h"

/* Zeroed storage is an empty one. */
struct record_line {
    VEC(char *) words; /* Release with vec_free_all(). */
    bool prints_text;  /* Record will make no recording. */
    bool has_target;   /* It needs no command. */
    bool has_events;   /* Of the user's choice, so perhaps tracepoints. */
};

/* Setters for a `struct record_line`. */
bool record_line_add(void *field, const char *value, const char *option);
bool record_line_add_target(void *field, const char *value, const char *option);
bool record_line_add_events(void *field, const char *value, const char *option);
bool record_line_add_mode(void *field, const char *value, const char *option);
/* For a value that is optional, and so attached. */
bool record_line_add_attached(void *field, const char *value, const char *option);

/* Rows for a table, hidden from its help. A test compares them with `record --help`. */
/* clang-format off */
#define RECORD_OPTIONS(at) \
    {"pid", 'p', "PIDS", NULL, record_line_add_target, at}, \
    {"tid", 't', "TIDS", NULL, record_line_add_target, at}, \
    {"all-cpus", 'a', NULL, NULL, record_line_add_target, at}, \
    {"cpu", 'C', "CPUS", NULL, record_line_add_target, at}, \
    {"event", 'e', "EVENTS", NULL, record_line_add_events, at}, \
    {"filter", 0, "EXPRESSION", NULL, record_line_add, at}, \
    {"freq", 'F', "HZ", NULL, record_line_add, at}, \
    {"count", 'c', "PERIOD", NULL, record_line_add, at}, \
    {NULL, 'g', NULL, NULL, record_line_add, at}, \
    {"call-graph", 0, "METHOD", NULL, record_line_add, at}, \
    {"off-cpu", 0, NULL, NULL, record_line_add, at}, \
    {"sched", 0, NULL, NULL, record_line_add_events, at}, \
    {"branch-any", 'b', NULL, NULL, record_line_add, at}, \
    {"branch-filter", 'j', "KINDS", NULL, record_line_add, at}, \
    {"clockid", 'k', "CLOCK", NULL, record_line_add, at}, \
    {"mmap-pages", 'm', "PAGES", NULL, record_line_add, at}, \
    {NULL, 'z', "[LEVEL]", NULL, record_line_add_attached, at}, \
    {"duration", 0, "SECONDS", NULL, record_line_add, at}, \
    {"max-size", 0, "SIZE", NULL, record_line_add, at}, \
    {"paused", 0, NULL, NULL, record_line_add, at}, \
    {"last", 0, "SECONDS", NULL, record_line_add, at}, \
    {"count-only", 0, NULL, NULL, record_line_add_mode, at}, \
    {"interval", 0, "SECONDS", NULL, record_line_add, at}, \
    {"list", 0, NULL, NULL, record_line_add_mode, at}, \
    {"check", 0, NULL, NULL, record_line_add_mode, at}
/* clang-format on */
