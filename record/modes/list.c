/* --list: the events that really open on this device, for this user. */
#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/events/generic.h"
#include "record/events/kernel.h"
#include "record/events/pmu.h"
#include "record/events/tracepoints.h"
#include "record/exit_status.h"
#include "record/modes/modes.h"

struct query {
    const char *filter; /* Only names that contain it. */
    bool with_kernel;
};

static bool opens(const struct query *query, const struct event *event)
{
    struct attr attr = event->attr;
    int cpu = cpu_set_next(&event->cpus, -1);

    attr.flags |= ATTR_DISABLED;
    if (!query->with_kernel)
        attr.flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HYPERVISOR;
    /* The PMU of a bus or a cache counts only for the whole system. */
    return kernel_try_event(&attr, 0, cpu) == 0 || kernel_try_event(&attr, -1, MAX(cpu, 0)) == 0;
}

/* Empties the list. Closing a tracepoint takes the kernel tens of milliseconds, and there are
 * thousands, so the first one speaks for the rest. */
static void print_section(const struct query *query, const char *title, event_list *events)
{
    bool any = false;

    vec_for_each (const struct event, event, events) {
        bool is_vouched_for = any && event->kind == EVENT_TRACEPOINT;
        if (!strstr(event->name, query->filter) || !(is_vouched_for || opens(query, event)))
            continue;
        if (!any)
            printf("%s:\n", title);
        printf("  %s\n", event->name);
        any = true;
    }
    event_list_deinit(events);
}

static void print_generic(const struct query *query)
{
    static const char *const titles[] = {
        [TYPE_HARDWARE] = "Hardware", [TYPE_SOFTWARE] = "Software", [TYPE_CACHE] = "Cache"};
    event_list all = {0}, section = {0};

    generic_events_list(&all);
    for (size_t i = 0; i < all.count; i++) {
        uint32_t type = all.items[i].attr.type;
        vec_push(&section, all.items[i]);
        if (i + 1 == all.count || all.items[i + 1].attr.type != type)
            print_section(query, titles[type], &section);
    }
    vec_deinit(&all);
}

static void add_pmu_event(const struct pmu *pmu, const char *name, event_list *events)
{
    struct event event = {.name = xformat("%s/%s/", pmu->name, name)};

    pmu_start_event(pmu, &event);
    if (pmu_apply_terms(pmu, name, &event))
        vec_push(events, event);
    else
        event_deinit(&event);
}

static void print_pmu(const struct query *query, const struct pmu *pmu)
{
    name_list names = pmu_event_names(pmu);
    event_list events = {0};

    /* Some events leave a term to the user, "core=?". They do not open as they are. */
    enum diag_level level = diag_set_level(DIAG_SILENT);
    if (pmu->kind == EVENT_SPE)
        add_pmu_event(pmu, "", &events);
    vec_for_each (char *, name, &names)
        add_pmu_event(pmu, *name, &events);
    diag_set_level(level);
    print_section(query, pmu->name, &events);
    vec_free_all(&names);
}

static void print_tracepoints(const struct query *query)
{
    event_list events = {0};

    if (!tracefs_root())
        note("no tracepoints are listed: %s", tracefs_remedy(errno));
    tracepoints_find("*", "*", &events);
    print_section(query, "Tracepoints", &events);
}

int run_list(const struct options *options)
{
    struct kernel_support support;
    if (!kernel_probe(&support))
        return EXIT_RECORD_FAILED;

    struct query query = {
        .filter = options->command.count ? options->command.items[0] : "",
        .with_kernel = support.has[CAN_SAMPLE_KERNEL],
    };
    pmu_list pmus = pmu_list_read();
    print_generic(&query);
    vec_for_each (const struct pmu, pmu, &pmus)
        print_pmu(&query, pmu);
    print_tracepoints(&query);
    pmu_list_deinit(&pmus);
    return 0;
}
