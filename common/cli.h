/* Command lines, from a table that also prints the help. Long options match exactly, never by
 * prefix, so that a new one breaks no script. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "common/containers/vec.h"

/* The strings stay the command line's. */
typedef VEC(const char *) cli_list;

struct cli_option {
    const char *name; /* NULL for a letter alone. With no letter either, `help` is a heading. */
    char letter;
    /* What the help calls the value. NULL for none. "[X]" is optional, and only attached.
     * "X..." also takes the words that follow, up to the next option. */
    const char *value_name;
    const char *help; /* NULL hides an alias. */
    /* Stores `value` in `field`, which lies `offset` bytes into the settings. `option` is the name
     * as typed, for messages. */
    bool (*set)(void *field, const char *value, const char *option);
    size_t offset;
};

struct cli {
    const struct cli_option *options;
    size_t option_count;
    bool first_operand_ends_options; /* The rest is another program's command line. */
    /* If given, it is called in place of every option's `set`, with the settings as `field`. */
    bool (*divert)(void *field, const char *value, const char *option);
};

enum { CLI_NAME_SIZE = 64 };

/* Versions of clang-format disagree on this line. */
/* clang-format off */
#define CLI_OF(table) {.options = (table), .option_count = COUNT_OF(table)}
/* clang-format on */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define cli_for_each(row, cli)                                                                     \
    for (const struct cli_option *row = (cli)->options;                                            \
         (row) && (row) < (cli)->options + (cli)->option_count; (row)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `arguments` ends with NULL and leaves out the program's name. */
bool cli_parse(const struct cli *cli, char **arguments, void *settings, cli_list *operands);
/* `typed` is "--NAME" or "-L". NULL if there is no such option. */
const struct cli_option *cli_find(const struct cli *cli, const char *typed);
void cli_print_options(const struct cli *cli, FILE *to);

/* Setters, by the type of their field. */
bool cli_set_flag(void *field, const char *value, const char *option);    /* bool */
bool cli_clear_flag(void *field, const char *value, const char *option);  /* bool */
bool cli_set_text(void *field, const char *value, const char *option);    /* const char * */
bool cli_add_text(void *field, const char *value, const char *option);    /* cli_list */
bool cli_set_integer(void *field, const char *value, const char *option); /* uint64_t */
bool cli_set_number(void *field, const char *value, const char *option);  /* double, >= 0 */
