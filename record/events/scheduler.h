/* The events that --sched adds to those of --off-cpu.
 *
 * Whoever wakes a thread, or has the CPU that it wants, need not be among the threads that are
 * recorded. So beside a command, -p or -t, two events watch every CPU: the tracepoint of wake-ups,
 * and one that reports the switches, names and maps of these bystanders. */
#pragma once

#include "record/events/kernel.h"

/* Appends those that this device allows, with a word on what the lack of the others means.
 * `tracked` has the flags that make an attr report names and maps. */
void scheduler_add_events(event_list *events, const struct kernel_support *support,
                          uint64_t tracked, bool watches_all);
