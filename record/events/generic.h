/* The events that every machine has by name, and raw ones, as a `struct event`. */
#pragma once

#include "record/events/event.h"

/* Sets the kind, type and config. False, with no message, for any other name. */
bool generic_event_find(const char *name, struct event *event);
/* Appends them all, without aliases. */
void generic_events_list(event_list *events);
