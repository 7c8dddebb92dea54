/* --check: what this device can do, found by trying, and how to mend the rest. */
#include <errno.h>
#include <sys/utsname.h>

#include "common/machine/table.h"
#include "common/memory.h"
#include "record/events/pmu_health.h"
#include "record/events/preemption.h"
#include "record/events/tracepoints.h"
#include "record/exit_status.h"
#include "record/modes/modes.h"
#include "record/sampler/rings.h"
#include "record/symbols/kernel_image.h"

static void print_row(const char *topic, bool works, const char *remark)
{
    printf("%-22s%s%s%s\n", topic, works ? "yes" : "no", remark ? ": " : "", remark ? remark : "");
}

static void print_trial(const char *topic, struct attr attr, int32_t tid, int cpu)
{
    attr.flags |= ATTR_DISABLED;
    int error = kernel_try_event(&attr, tid, cpu);
    char *cause = error ? kernel_explain(error, &attr, tid) : NULL;

    print_row(topic, !error, cause);
    free(cause);
}

static void print_system(void)
{
    struct utsname system = {0};
    struct cpu_set online = machine_online_cpus(), present = machine_present_cpus();
    char *limit = rings_describe_limit();

    uname(&system);
    printf("%-22sLinux %s on %s, %u of %u CPUs online, %llu MB\n", "device", system.release,
           system.machine, cpu_set_count(&online), cpu_set_count(&present),
           (unsigned long long)(machine_memory() >> 20));
    printf("%-22skernel.perf_event_paranoid is %d\n", "permissions", kernel_paranoia());
    printf("%-22s%llu Hz (kernel.perf_event_max_sample_rate)\n", "highest rate",
           (unsigned long long)kernel_max_frequency());
    if (kernel_timer_resolution() > 1)
        printf("%-22s%.0f Hz, for lack of high-resolution timers (CONFIG_HIGH_RES_TIMERS)\n",
               "highest of cpu-clock", 1e9 / (double)kernel_timer_resolution());
    printf("%-22s%s\n", "KB for rings", limit);
    free(limit);
}

static void print_reach(void)
{
    struct cpu_set online = machine_online_cpus();
    struct attr user = {.type = TYPE_SOFTWARE, .flags = ATTR_EXCLUDE_KERNEL};

    print_trial("own programs", user, 0, -1);
    print_trial("kernel and --off-cpu", (struct attr){.type = TYPE_SOFTWARE}, 0, -1);
    print_trial("whole system (-a)", user, -1, cpu_set_next(&online, -1));
}

static void print_pmus(const struct kernel_support *support)
{
    static const char *const remarks[] = {
        [PMU_UNTESTED] = "it opens, but we may not run there to test its interrupt",
        [PMU_ABSENT] = "cpu-clock is used instead; a PMU needs CONFIG_HW_PERF_EVENTS, a driver for "
                       "this CPU, and a pmu node with its interrupt in the device tree",
        [PMU_SILENT] = "it opens but yields no samples, so cpu-clock is used instead; check the "
                       "interrupts of the device tree's pmu node (--count-only may still work)",
    };
    struct cpu_set online = machine_online_cpus();
    pmu_list pmus = pmu_list_read();
    char *forbidden = kernel_explain_filter();
    bool has_spe = false;

    cpu_set_for_each (cpu, &online) {
        enum pmu_health health = pmu_health_test(cpu, support->has[CAN_SAMPLE_KERNEL]);
        const char *remark = health == PMU_FORBIDDEN ? forbidden : remarks[health];
        vec_for_each (const struct pmu, pmu, &pmus)
            if (!remark && pmu->kind == EVENT_CORE && cpu_set_has(&pmu->cpus, cpu))
                remark = pmu->name;
        char *topic = xformat("PMU of CPU %d", cpu);
        print_row(topic, health <= PMU_UNTESTED, remark);
        free(topic);
    }
    vec_for_each (const struct pmu, pmu, &pmus)
        has_spe |= pmu->kind == EVENT_SPE;
    print_row("ARM SPE", has_spe,
              has_spe ? NULL
                      : "it needs a CPU that has it, CONFIG_ARM_SPE_PMU, and often kpti=off");
    pmu_list_deinit(&pmus);
    free(forbidden);

    struct attr branches = {.type = TYPE_HARDWARE,
                            .period = 1000000,
                            .sample_type = SAMPLE_BRANCH_STACK,
                            .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL,
                            .branch_sample_type = BRANCH_ANY};
    bool has_branches = kernel_try_event(&branches, 0, -1) == 0;
    print_row("branch stacks (-b)", has_branches,
              has_branches ? NULL : "they need a CPU that records branches, and its driver");
}

static void print_names(void)
{
    struct kernel_image kernel = {0};

    kernel_image_load(&kernel);
    char *cause = kernel.anchor ? NULL : kernel_image_explain_hidden();
    print_row("kernel symbols", kernel.anchor, cause);
    free(cause);
    kernel_image_deinit(&kernel);

    const char *root = tracefs_root();
    print_row("tracepoints", root, root ? root : tracefs_remedy(errno));
}

static void print_features(const struct kernel_support *support)
{
    bool knows_cpu = machine_native()->registers;

    print_row("unwinding (-g)", knows_cpu && support->has[CAN_COPY_STACKS],
              knows_cpu ? NULL : "record knows only ARM, AArch64 and x86-64; use --call-graph fp");
    for (size_t i = 0; i < CAPABILITY_COUNT; i++) {
        struct capability_text text = capability_describe((enum capability)i);
        if (!text.without)
            continue;
        char *remark = xformat("%s; it came with Linux %s", text.without, text.since);
        print_row(text.name, support->has[i], support->has[i] ? NULL : remark);
        free(remark);
    }
}

int run_check(void)
{
    struct kernel_support support;

    print_system();
    print_reach();
    fflush(stdout);
    if (!kernel_probe(&support))
        return EXIT_RECORD_FAILED;
    print_pmus(&support);
    print_names();
    support.has[CAN_MARK_PREEMPTION] &= preemption_is_marked();
    print_features(&support);
    return 0;
}
