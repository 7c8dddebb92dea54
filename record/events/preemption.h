/* Whether switch records tell a preempted thread from one that blocked. No attr asks for that, so
 * the only way to find out is to be preempted. */
#pragma once

#include <stdbool.h>

/* True also if the trial could not be made. */
bool preemption_is_marked(void);
