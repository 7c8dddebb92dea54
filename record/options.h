/* record's command line. Strings stay the command line's. */
#pragma once

#include "common/buffer.h"
#include "common/cli.h"
#include "record/system/machine.h"

enum call_graph {
    CALL_GRAPH_NONE,
    CALL_GRAPH_FRAME_POINTERS, /* The kernel walks the stack. */
    CALL_GRAPH_DWARF,          /* The stack's bytes are stored for the host. */
    CALL_GRAPH_UNWIND,         /* We walk them, and store only those that we could not finish. */
};

/* Some bits of attr.branch_sample_type. */
enum { BRANCH_USER = 1, BRANCH_KERNEL = 2, BRANCH_ANY = 8 };

struct stack_options {
    enum call_graph method;
    uint32_t copy_size;
};

/* In bytes, and powers of two. 0 leaves the choice to us. */
struct ring_sizes {
    size_t data, aux;
};

typedef VEC(int32_t) id_list;

struct event_filter {
    size_t events; /* Which of the names it follows. */
    const char *expression;
};

struct event_options {
    cli_list names; /* One for each -e. */
    VEC(struct event_filter) filters;
};

/* A number that was not given is 0. */
struct options {
    char **arguments;
    cli_list command; /* If there is one, a NULL follows its last word. */
    id_list pids, tids;
    VEC(char *) process_names;        /* See named_resolve(). */
    struct buffer unwatched_children; /* Of `pids`, as a list for a message. */
    bool all_tasks;
    struct cpu_set cpus; /* Empty for all. */

    struct event_options events;
    uint64_t frequency, period;
    struct stack_options stacks;
    uint64_t branch_filter;
    bool off_cpu, sched;
    int clock;
    struct ring_sizes rings;

    const char *output; /* NULL for the default. */
    int gzip_level;
    uint64_t duration, max_size, last, interval;
    bool paused;

    bool count_only, list, check, quiet, help, version;
};

bool options_parse(struct options *options, char **arguments);
void options_deinit(struct options *options);
void options_print_help(void);
