/* The value of -e, in Linux perf's notation:
 *
 *     LIST   = ITEM,...
 *     ITEM   = EVENT | {EVENT,...}[:MODIFIERS]
 *     EVENT  = NAME[:MODIFIERS] | SYSTEM:TRACEPOINT[:MODIFIERS] | PMU/TERM,.../[MODIFIERS]
 *
 * Where CPUs of different kinds have PMUs of their own, an item becomes one for each kind. */
#pragma once

#include "record/events/pmu.h"

/* Appends to `events`, also when it fails. */
bool events_parse(const char *text, const pmu_list *pmus, event_list *events);
