#include "report/profile/clusters.h"

#include "common/memory.h"
#include "common/text.h"

/* As the kernel names the PMUs of cores. Those of caches, buses and SPE do not add up with them. */
static const char *const core_pmus[] = {"armv6",    "armv7",    "armv8",        "armv9", "apple_",
                                        "cpu_core", "cpu_atom", "cpu_lowpower", NULL};

char *cluster_sum_name(const char *event)
{
    const char *first = strchr(event, '/'), *last = strrchr(event, '/');
    bool of_core = text_fits_any(text_of(event), text_starts_with, core_pmus);

    /* A raw number, as in `event=0xc1`, may mean something else on each kind of core. */
    if (!of_core || first == last || first[1 + strcspn(first + 1, "=,/")] == '=')
        return NULL;
    return xformat("%.*s%s%s", (int)(last - first - 1), first + 1, last[1] ? ":" : "", last + 1);
}

bool cluster_has_sibling(const struct recording_info *info, const char *event)
{
    char *sum = cluster_sum_name(event);
    bool found = false;

    for (size_t i = 0; sum && !found && i < info->events.count; i++) {
        const char *other = info->events.items[i].name;
        char *other_sum = cluster_sum_name(other);
        found = other_sum && strcmp(other_sum, sum) == 0 && strcmp(other, event) != 0;
        free(other_sum);
    }
    free(sum);
    return found;
}
