/* What report's command line asks for. Options may come before the view's name, and any view's
 * option is accepted by all, since scripts pass one list to several: an unused one gets a warning.
 */
#pragma once

#include "report/command/config.h"
#include "report/view.h"

struct command {
    const struct view *view; /* NULL for a --help that names none. */
    struct options *options; /* The start of the view's own struct, if it has one. */
    bool is_prepared;        /* It has. */
    struct config config;
};

/* `arguments` leaves out the program's name. False on bad usage. Call command_deinit() whether or
 * not this succeeds. */
bool command_init(struct command *command, char **arguments);
void command_deinit(struct command *command);
