#include "record/events/plan.h"

#include "common/diag.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "record/caveats.h"
#include "record/events/parse.h"
#include "record/events/pmu_health.h"
#include "record/events/preemption.h"
#include "record/events/scheduler.h"
#include "record/records.h"
#include "record/system/clock.h"

enum { DEFAULT_FREQUENCY = 1000, TIMER_PERIOD_MIN = 10000 };

#define USER_ONLY (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HYPERVISOR)

static const char counted_by_default[] =
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"
    "branch-misses";

/* Several filters must all hold. */
static bool add_filter(event_list *events, size_t first, const char *names, const char *expression)
{
    bool any = false;

    for (struct event *event = events->items + first; event <= vec_last(events); event++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is an event by now. */
        if (event->kind != EVENT_TRACEPOINT)
            continue;
        char *before = event->filter;
        event->filter = before ? xformat("(%s) && (%s)", before, expression) : xstrdup(expression);
        free(before);
        any = true;
    }
    return any || fail("--filter is for the tracepoint before it, and %s is none", names);
}

static bool choose_events(struct plan *plan, const struct options *options, const char *fallback)
{
    plan->pmus = pmu_list_read();
    if (!options->events.names.count)
        events_parse(fallback, &plan->pmus, &plan->events);
    for (size_t i = 0; i < options->events.names.count; i++) {
        const char *names = options->events.names.items[i];
        size_t first = plan->events.count;
        if (!events_parse(names, &plan->pmus, &plan->events))
            return false;
        vec_for_each (const struct event_filter, filter, &options->events.filters)
            if (filter->events == i && !add_filter(&plan->events, first, names, filter->expression))
                return false;
    }
    return kernel_probe(&plan->support);
}

/* Events that mean nothing without the kernel stay as they are, and fail to open. */
static void leave_out_kernel(struct plan *plan, const struct options *options)
{
    bool changed = false;

    if (plan->support.has[CAN_SAMPLE_KERNEL] || options->all_tasks)
        return;
    vec_for_each (struct event, event, &plan->events) {
        if (event->kind == EVENT_TRACEPOINT || event->kind == EVENT_OFF_CPU ||
            (event->attr.flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL)))
            continue;
        char *name = event->name;
        event->name = xformat("%s%su", name, strpbrk(name, ":/") ? "" : ":");
        free(name);
        event->attr.flags |= USER_ONLY;
        changed = true;
    }
    char *advice = kernel_advise_opening(1);
    if (changed)
        note("kernel.perf_event_paranoid is %d, so the kernel's share is left out; to see it, %s",
             kernel_paranoia(), advice);
    free(advice);
}

bool plan_counting(struct plan *plan, const struct options *options)
{
    *plan = (struct plan){0};
    if (!choose_events(plan, options, counted_by_default))
        return false;
    vec_for_each (struct event, event, &plan->events) {
        event->optional = !options->events.names.count;
        event->attr.period = 0;
        event->attr.flags &= ~ATTR_FREQ;
        event->attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
    }
    leave_out_kernel(plan, options);
    return true;
}

/* One timer takes the place of the cycles of all clusters, or of all the PMU's events. */
static bool replace_with_timer(event_list *events, bool only_cycles)
{
    bool replaced = false, has_timer = false, leader_left = false;
    size_t kept = 0;

    vec_for_each (struct event, event, events)
        has_timer |= event_is_clock(event);
    vec_for_each (struct event, event, events) {
        bool doomed = only_cycles ? event_is_cycles(event) : event->kind == EVENT_CORE;
        replaced |= doomed;
        event->follows &= !leader_left;
        leader_left = doomed && has_timer && !event->follows;
        if (doomed && has_timer) {
            event_deinit(event);
            continue;
        }
        if (doomed) {
            uint64_t flags = event->attr.flags & (USER_ONLY | ATTR_EXCLUDE_USER | ATTR_FREQ);
            free(event->name);
            *event = (struct event){
                .name = xformat("cpu-clock%s", flags & ATTR_EXCLUDE_KERNEL ? ":u"
                                               : flags & ATTR_EXCLUDE_USER ? ":k"
                                                                           : ""),
                .attr = {.type = TYPE_SOFTWARE, .period = event->attr.period, .flags = flags},
                .follows = event->follows,
            };
            has_timer = true;
        }
        events->items[kept++] = *event;
    }
    events->count = kept;
    return replaced;
}

static bool needs_pmu_of(const struct plan *plan, const struct options *options, int cpu)
{
    if (cpu_set_count(&options->cpus) && !cpu_set_has(&options->cpus, cpu))
        return false;
    vec_for_each (const struct event, event, &plan->events)
        if (event->kind == EVENT_CORE && event_runs_on(event, cpu))
            return true;
    return false;
}

/* One bad CPU is enough: a profile that lacks a CPU misleads more than a timer's does. */
static void avoid_bad_pmu(struct plan *plan, const struct options *options)
{
    struct cpu_set online = machine_online_cpus();

    cpu_set_for_each (cpu, &online) {
        if (!needs_pmu_of(plan, options, cpu))
            continue;
        enum pmu_health health = pmu_health_test(cpu, plan->support.has[CAN_SAMPLE_KERNEL]);
        if (health == PMU_ABSENT && replace_with_timer(&plan->events, true))
            note("CPU %d has no PMU that can sample cycles; using cpu-clock instead", cpu);
        if (health == PMU_FORBIDDEN && replace_with_timer(&plan->events, true)) {
            char *cause = kernel_explain_filter();
            note("using cpu-clock instead of cycles: %s", cause);
            free(cause);
        }
        if (health == PMU_SILENT && replace_with_timer(&plan->events, false))
            warn("the PMU of CPU %d opens but yields no samples; using cpu-clock instead "
                 "(record --check tells more)",
                 cpu);
    }
}

/* A thread that blocks on a chosen CPU may wake on any other, where only the tracker is. */
static bool wakes_elsewhere(const struct options *options)
{
    return options->off_cpu && cpu_set_count(&options->cpus);
}

/* It comes first, since a view of one event shows the first. */
static void add_off_cpu(struct plan *plan, const struct options *options)
{
    bool has_switches = plan->support.has[CAN_REPORT_SWITCHES] && !wakes_elsewhere(options);
    struct event event = {
        .name = xstrdup("off-cpu"),
        .kind = EVENT_OFF_CPU,
        .attr = {.type = TYPE_SOFTWARE,
                 .config = SOFTWARE_CONTEXT_SWITCHES,
                 .period = 1,
                 .sample_type = SAMPLE_PERIOD,
                 .flags = has_switches ? ATTR_CONTEXT_SWITCH : 0},
    };
    event_list *events = &plan->events;
    bool has_timer = false;

    vec_for_each (const struct event, other, events)
        has_timer |= event_is_clock(other);
    if (!has_timer)
        note("-e leaves out cpu-clock, the time spent running, which is otherwise recorded beside "
             "the time spent blocked; add -e cpu-clock to compare the two");
    /* It then takes no samples, but still reports switches. */
    if (options->sched && has_switches && !plan->support.has[CAN_SAMPLE_KERNEL]) {
        caveat("the stacks of waits are missing, as kernel.perf_event_paranoid is %d; run as root, "
               "or set that to 1",
               kernel_paranoia());
        event.attr.flags |= USER_ONLY;
    }
    vec_push(events, event);
    memmove(events->items + 1, events->items, (events->count - 1) * sizeof event);
    events->items[0] = event;
}

/* Whether the kernel has it, with a note if not. */
static bool can(const struct plan *plan, enum capability capability)
{
    struct capability_text text = capability_describe(capability);

    if (!plan->support.has[capability])
        note("this kernel lacks %s (Linux %s), so %s", text.name, text.since, text.without);
    return plan->support.has[capability];
}

/* Either lack makes waits look longer than they were. */
static void check_switch_records(const struct plan *plan)
{
    bool has_records = plan->support.has[CAN_REPORT_SWITCHES];
    if (has_records && preemption_is_marked())
        return;

    struct capability_text text =
        capability_describe(has_records ? CAN_MARK_PREEMPTION : CAN_REPORT_SWITCHES);
    caveat("the device's kernel lacks %s (Linux %s), so %s", text.name, text.since, text.without);
}

/* A 64-bit kernel may run 64-bit processes beside a 32-bit record. Its registers serve both.
 * Stacks that are only copied are for any unwinder, so they get all. */
static uint64_t choose_registers(bool are_unwound_here)
{
    const struct machine *machine = machine_of_process(machine_native(), REGISTERS_64);

    if (machine != machine_native() && !kernel_samples_registers(machine->registers))
        machine = machine_native();
    return machine->registers & ~(are_unwound_here ? machine->idle_registers : 0);
}

static void choose_methods(struct plan *plan, const struct options *options)
{
    plan->call_graph = options->stacks.method;
    if (plan->call_graph >= CALL_GRAPH_DWARF && !machine_native()->registers) {
        warn("record cannot unwind on this kind of CPU, so call stacks need frame pointers");
        plan->call_graph = CALL_GRAPH_FRAME_POINTERS;
    }
    if (plan->call_graph >= CALL_GRAPH_DWARF && !can(plan, CAN_COPY_STACKS))
        plan->call_graph = CALL_GRAPH_FRAME_POINTERS;
    if (plan->call_graph >= CALL_GRAPH_DWARF)
        plan->registers = choose_registers(plan->call_graph == CALL_GRAPH_UNWIND);

    /* The kernel tells how SPE's time stamps relate to its own clock only. */
    plan->clock = event_list_find(&plan->events, EVENT_SPE) ? CLOCK_PERF : options->clock;
    if (plan->clock != CLOCK_PERF && !can(plan, CAN_CHOOSE_CLOCK))
        plan->clock = CLOCK_PERF;
    if (options->off_cpu)
        check_switch_records(plan);
}

/* Events that share a ring must agree on these. */
static void set_common(const struct plan *plan, struct attr *attr)
{
    attr->size = sizeof *attr;
    attr->sample_type |= COMMON_FIELDS;
    attr->read_format = READ_ID | (plan->support.has[CAN_COUNT_LOST] ? READ_LOST : 0);
    attr->flags |= ATTR_SAMPLE_ID_ALL;
    if (plan->clock != CLOCK_PERF) {
        attr->flags |= ATTR_USE_CLOCK_ID;
        attr->clock_id = plan->clock;
    }
}

/* The kernel would lengthen a timer's period silently, and each sample would weigh too little. */
static void fit_to_timer(struct event *event)
{
    struct attr *attr = &event->attr;
    bool is_frequency = attr->flags & ATTR_FREQ;
    uint64_t tick = kernel_timer_resolution(), rate = (SECOND + tick / 2) / MAX(tick, 1);

    if (tick > TIMER_PERIOD_MIN && (is_frequency ? attr->period > rate : attr->period < tick)) {
        note("this kernel has no high-resolution timers, so %s is sampled once a tick, at %llu Hz",
             event->name, (unsigned long long)rate);
        attr->period = is_frequency ? rate : tick;
    } else if (!is_frequency && attr->period < TIMER_PERIOD_MIN) {
        warn("the period of %s is in nanoseconds, and is raised to the kernel's least, %d",
             event->name, TIMER_PERIOD_MIN);
        attr->period = TIMER_PERIOD_MIN;
    }
}

static void set_rate(const struct options *options, struct event *event)
{
    struct attr *attr = &event->attr;

    if (options->period && (!attr->period || event->kind == EVENT_SPE)) {
        attr->period = options->period;
    } else if (!attr->period && event->kind == EVENT_TRACEPOINT) {
        attr->period = 1;
    } else if (!attr->period) {
        attr->period = options->frequency ? options->frequency : DEFAULT_FREQUENCY;
        attr->flags |= ATTR_FREQ;
    }
    if (event_is_clock(event))
        fit_to_timer(event);
    /* Asked for the period of a software event that has a fixed one, Linux samples every count. */
    if (!(attr->flags & ATTR_FREQ) && attr->period > 1)
        return;
    attr->sample_type |= SAMPLE_PERIOD;

    uint64_t limit = kernel_max_frequency();
    if (attr->period > limit && attr->period != UINT64_MAX)
        warn("kernel.perf_event_max_sample_rate is %llu, so %s is sampled at that rate",
             (unsigned long long)limit, event->name);
    attr->period = MIN(attr->period, limit);
}

static void set_stacks(const struct plan *plan, const struct options *options, struct attr *attr)
{
    const bool *has = plan->support.has;

    if (plan->call_graph == CALL_GRAPH_NONE)
        return;
    attr->sample_type |= SAMPLE_CALLCHAIN;
    /* New kernels take a chain for a look into the kernel, even that of a user-only event. */
    if (!has[CAN_SAMPLE_KERNEL] && has[CAN_OMIT_KERNEL_CHAIN])
        attr->flags |= ATTR_EXCLUDE_KERNEL_CHAIN;
    if (plan->call_graph >= CALL_GRAPH_DWARF) {
        attr->sample_type |= SAMPLE_REGS_USER | SAMPLE_STACK_USER;
        attr->flags |= ATTR_EXCLUDE_USER_CHAIN;
        attr->user_registers = plan->registers;
        attr->user_stack_size = options->stacks.copy_size;
    }
}

static void set_best_precision(struct event *event)
{
    for (uint64_t level = 4; level-- > 0;) {
        event->attr.flags &= ~ATTR_PRECISE_MASK;
        event->attr.flags |= level << ATTR_PRECISE_SHIFT;
        if (kernel_try_event(&event->attr, 0, cpu_set_next(&event->cpus, -1)) == 0)
            break;
    }
}

static void configure(const struct plan *plan, const struct options *options, struct event *event)
{
    struct attr *attr = &event->attr;

    set_common(plan, attr);
    set_rate(options, event);
    if (event->kind != EVENT_SPE && !event->omits_stacks)
        set_stacks(plan, options, attr);
    if (event->kind == EVENT_TRACEPOINT)
        attr->sample_type |= SAMPLE_RAW;
    if (event->kind == EVENT_CORE && options->branch_filter) {
        attr->sample_type |= SAMPLE_BRANCH_STACK;
        attr->branch_sample_type = options->branch_filter;
    }
    if (event->most_precise)
        set_best_precision(event);
}

static void add_tracker(struct plan *plan, const struct options *options)
{
    const bool *has = plan->support.has;
    struct attr *attr = &plan->tracker.attr;

    plan->tracker.name = xstrdup("dummy");
    attr->type = TYPE_SOFTWARE;
    /* A timer with no period takes no samples either. */
    attr->config = has[CAN_USE_DUMMY] ? SOFTWARE_DUMMY : SOFTWARE_CPU_CLOCK;
    attr->flags = USER_ONLY | ATTR_MMAP | ATTR_COMM | ATTR_TASK;
    attr->flags |= can(plan, CAN_IDENTIFY_FILES) ? ATTR_MMAP2 : 0;
    attr->flags |= has[CAN_GIVE_BUILD_IDS] ? ATTR_BUILD_ID : 0;
    attr->flags |= has[CAN_MARK_EXEC] ? ATTR_COMM_EXEC : 0;
    /* Linux perf looks for a binary's unwind tables in the mappings of its data. */
    attr->flags |= plan->call_graph == CALL_GRAPH_DWARF ? ATTR_MMAP_DATA : 0;
    /* SPE's records need not say which thread ran. */
    if ((event_list_find(&plan->events, EVENT_SPE) || wakes_elsewhere(options)) &&
        has[CAN_REPORT_SWITCHES])
        attr->flags |= ATTR_CONTEXT_SWITCH;
    set_common(plan, attr);
    attr->read_format |= READ_TIME_ENABLED | READ_TIME_RUNNING;
}

static bool check_events(const struct plan *plan, const struct options *options)
{
    const struct event *spe = event_list_find(&plan->events, EVENT_SPE);

    if (options->branch_filter && !event_list_find(&plan->events, EVENT_CORE))
        return fail("branch stacks need an event of a working PMU, such as cycles; leave out -b "
                    "and -j, or see record --check");
    if (!spe)
        return true;
    if (options->last)
        return fail("--last cannot keep the trace of %s; use --duration", spe->name);
    vec_for_each (const struct event, event, &plan->events)
        if (event->kind == EVENT_SPE && event != spe)
            return fail("%s and %s both need the AUX ring; record one", spe->name, event->name);
    return true;
}

bool plan_sampling(struct plan *plan, const struct options *options)
{
    *plan = (struct plan){0};
    /* Beside time spent blocked, time spent running is the number to compare. */
    if (!choose_events(plan, options, options->off_cpu ? "cpu-clock" : "cycles"))
        return false;
    avoid_bad_pmu(plan, options);
    if (!check_events(plan, options))
        return false;

    if (options->off_cpu)
        add_off_cpu(plan, options);
    if (!options->off_cpu || options->sched)
        leave_out_kernel(plan, options);
    choose_methods(plan, options);
    add_tracker(plan, options);
    if (options->sched)
        scheduler_add_events(&plan->events, &plan->support,
                             plan->tracker.attr.flags & ~ATTR_USE_CLOCK_ID, options->all_tasks);
    plan->stores_switches = plan->support.has[CAN_REPORT_SWITCHES] &&
                            (options->sched || event_list_find(&plan->events, EVENT_SPE));
    vec_for_each (struct event, event, &plan->events)
        configure(plan, options, event);
    return true;
}

void plan_deinit(struct plan *plan)
{
    pmu_list_deinit(&plan->pmus);
    event_list_deinit(&plan->events);
    event_deinit(&plan->tracker);
}
