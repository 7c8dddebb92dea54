/* Notices CPUs that come online. The kernel stops a CPU's own events for good when it goes offline,
 * and tells nobody: a suspend or a hotplug governor sends no uevent, and sysfs shows nothing of a
 * CPU that left and returned between two looks. Events on threads are not affected. */
#pragma once

#include "common/containers/vec.h"
#include "record/system/machine.h"

/* Zeroed storage watches none. */
struct cpu_watch {
    VEC(struct sentinel) sentinels;
    uint64_t next_look;
};

/* Call it before opening the events, so that no change falls between the two. */
void cpu_watch_init(struct cpu_watch *watch, const struct cpu_set *cpus);
void cpu_watch_deinit(struct cpu_watch *watch);

/* Whether some CPUs need their events opened anew, and which. Before `next_look` it does nothing.
 */
bool cpu_watch_look(struct cpu_watch *watch, uint64_t now, struct cpu_set *returned);
/* Once their events run again: warns of the gap. */
void cpu_watch_tell(const struct cpu_set *returned);
