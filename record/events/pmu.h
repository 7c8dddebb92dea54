/* The performance monitoring units that sysfs describes, with their named events and terms. */
#pragma once

#include "record/events/event.h"
#include "record/system/files.h"

struct pmu {
    char *name;
    uint32_t type;
    enum event_kind kind;
    struct cpu_set cpus; /* Empty if it does not say. */
};

typedef VEC(struct pmu) pmu_list;

pmu_list pmu_list_read(void);
void pmu_list_deinit(pmu_list *pmus);
/* NULL if there is none. */
const struct pmu *pmu_list_find(const pmu_list *pmus, const char *name);
/* The number of core PMUs, which is more than one on big.LITTLE. */
size_t pmu_list_clusters(const pmu_list *pmus);

name_list pmu_event_names(const struct pmu *pmu);
bool pmu_has_event(const struct pmu *pmu, const char *name);

/* Makes `event` the PMU's, with the settings that it gets unless terms say otherwise. */
void pmu_start_event(const struct pmu *pmu, struct event *event);
/* Applies "TERM[=VALUE],...", where a term can also be an event's name. `pmu` is NULL for a
 * generic event, which has only the terms that all events have. */
bool pmu_apply_terms(const struct pmu *pmu, const char *terms, struct event *event);
