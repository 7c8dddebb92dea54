#include "record/sampler/rings.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/events/counters.h"
#include "record/system/clock.h"

enum {
    RING_SIZE_MIN = 256 << 10,
    RING_SIZE_MAX = 8 << 20,
    WORTH_A_WAKE_UP = 256 << 10,
    AUX_SIZE = 4 << 20,
    RING_FILLS_PER_SECOND = 12,
    MEMORY_SHARE = 32,
    /* Guesses, for the size of the rings and how often they are looked at. */
    SAMPLE_SIZE = 256,
    UNKNOWN_RATE = 4000,
};

static bool has_rate(const struct event *event)
{
    return event->attr.flags & ATTR_FREQ || event_is_clock(event);
}

static uint64_t samples_per_second(const struct event *event)
{
    if (!has_rate(event))
        return UNKNOWN_RATE;
    return event->attr.flags & ATTR_FREQ ? event->attr.period : SECOND / event->attr.period;
}

static size_t fit_to_memory(uint64_t wanted)
{
    struct cpu_set cpus = machine_present_cpus();
    uint64_t limit = machine_memory() / MEMORY_SHARE / MAX(cpu_set_count(&cpus), 1);
    size_t size = RING_SIZE_MIN;

    while (2 * size <= MIN(MIN(wanted, limit), RING_SIZE_MAX))
        size *= 2;
    return size;
}

static uint64_t bytes_per_second(const struct plan *plan)
{
    uint64_t bytes = 0;

    /* The kernel takes room for the whole stack copy, however little of it there is. */
    vec_for_each (const struct event, event, &plan->events)
        bytes += samples_per_second(event) * (SAMPLE_SIZE + event->attr.user_stack_size);
    return bytes;
}

static struct ring_sizes choose_sizes(const struct plan *plan, struct ring_sizes sizes)
{
    if (!sizes.data)
        sizes.data = fit_to_memory(bytes_per_second(plan) / RING_FILLS_PER_SECOND);
    if (!event_list_find(&plan->events, EVENT_SPE))
        sizes.aux = 0;
    else if (!sizes.aux)
        sizes.aux = fit_to_memory(AUX_SIZE);
    return sizes;
}

static bool open_events(struct plan *plan, const struct target *target, bool paused,
                        struct ring_sizes sizes)
{
    struct event *spe = event_list_find(&plan->events, EVENT_SPE);
    struct attr *owners[] = {&plan->tracker.attr, spe ? &spe->attr : NULL};

    /* An early wake-up leaves more of the ring for getting there, but each one costs. */
    size_t watermark = MIN(sizes.data / 2, MAX(sizes.data / 8 * 3, WORTH_A_WAKE_UP));
    for (size_t i = 0; i < COUNT_OF(owners) && owners[i]; i++) {
        owners[i]->flags |= ATTR_WATERMARK;
        owners[i]->wakeup = (uint32_t)watermark;
    }
    return counters_open_group(&plan->tracker, 1, target, FOR_TRACKING, target->is_command) &&
           counters_open(&plan->events, target, FOR_SAMPLING, target->is_command && !paused);
}

/* Takes the page faults now rather than while the target runs. */
static void touch_pages(const volatile uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += machine_page_size())
        (void)bytes[at];
}

/* 0, or the error. */
static int map_rings(struct rings *rings, const struct counter *owner, struct ring_sizes sizes)
{
    size_t page_size = machine_page_size();
    struct control_page *page =
        mmap(NULL, page_size + sizes.data, PROT_READ | PROT_WRITE, MAP_SHARED, owner->fd, 0);
    if (page == MAP_FAILED)
        return errno;

    struct ring data = {&page->data, (const uint8_t *)page + page_size, .size = sizes.data};
    touch_pages(data.bytes, data.size);
    vec_push(&rings->data, data);
    vec_push(&rings->cpus,
             (struct cpu_rings){.cpu = owner->cpu, .fd = dup(owner->fd), .page = page});
    if (!sizes.aux)
        return 0;

    /* Mapped writable, the kernel respects our tail instead of overwriting. */
    page->aux_offset = page_size + sizes.data;
    page->aux_size = sizes.aux;
    void *aux = mmap(NULL, sizes.aux, PROT_READ | PROT_WRITE, MAP_SHARED, owner->fd,
                     (off_t)page->aux_offset);
    if (aux == MAP_FAILED)
        return errno;
    vec_last(&rings->cpus)->aux = (struct ring){&page->aux, aux, .size = sizes.aux};
    return 0;
}

/* The first descriptor of a CPU owns its rings. */
static int attach(struct rings *rings, struct event *event, struct ring_sizes sizes)
{
    if (event->kind != EVENT_SPE)
        sizes.aux = 0;
    vec_for_each (struct counter, counter, &event->counters) {
        if (counter->has_ring)
            continue;
        size_t i = 0;
        while (i < rings->cpus.count && rings->cpus.items[i].cpu != counter->cpu)
            i++;

        int error = 0;
        if (i == rings->cpus.count)
            error = map_rings(rings, counter, sizes);
        else if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, (long)rings->cpus.items[i].fd) != 0)
            error = errno;
        if (error)
            return error;
        vec_push(&rings->cpus.items[i].writers, counter->fd);
        counter->has_ring = true;
    }
    return 0;
}

static int attach_all(struct rings *rings, struct plan *plan, struct ring_sizes sizes)
{
    struct event *spe = event_list_find(&plan->events, EVENT_SPE);
    int error = spe ? attach(rings, spe, sizes) : 0;

    if (!error)
        error = attach(rings, &plan->tracker, sizes);
    vec_for_each (struct event, event, &plan->events)
        if (!error && event != spe)
            error = attach(rings, event, sizes);
    return error;
}

const char *rings_advise_growth(const struct rings *rings)
{
    return rings->have_shrunk ? "raise `ulimit -l`" : "raise -m";
}

char *rings_describe_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_MEMLOCK, &limit);
    return xformat("kernel.perf_event_mlock_kb is %lld for each CPU, and `ulimit -l` adds %lld",
                   (long long)file_number(0, "/proc/sys/kernel/perf_event_mlock_kb"),
                   limit.rlim_cur == RLIM_INFINITY ? -1 : (long long)(limit.rlim_cur / 1024));
}

static bool shrink(struct ring_sizes *sizes)
{
    size_t *larger = sizes->aux > sizes->data ? &sizes->aux : &sizes->data;

    *larger /= 2;
    return *larger >= machine_page_size();
}

static bool report_sizes(int error, struct ring_sizes wanted, struct ring_sizes sizes)
{
    char *limit = rings_describe_limit();

    if (error)
        diag_print(DIAG_ERRORS,
                   "cannot set up the rings: %s; %s: raise one, or stop other profilers",
                   strerror(error), limit);
    else if (sizes.data != wanted.data || sizes.aux != wanted.aux)
        note("the rings shrank from %zu to %zu KB to fit in locked memory (%s)",
             (wanted.data + wanted.aux) / 1024, (sizes.data + sizes.aux) / 1024, limit);
    free(limit);
    return !error;
}

/* Said at the start, or a long run would only end with the news that all of it was lost. */
static void check_room_for_stacks(const struct rings *rings)
{
    size_t ring_size = rings->data.items[0].size;

    if (rings->stack_size >= ring_size)
        warn("a ring of %zu KB cannot hold a sample with %u bytes of stack; %s, or lower "
             "BYTES in --call-graph",
             ring_size / 1024, rings->stack_size, rings_advise_growth(rings));
}

static void list_waits(struct rings *rings)
{
    rings->waits = xrealloc(rings->waits, rings->cpus.count + 1, sizeof *rings->waits);
    for (size_t i = 0; i < rings->cpus.count; i++) {
        const struct cpu_rings *cpu = &rings->cpus.items[i];
        int fd = cpu->writers.count ? *vec_last(&cpu->writers) : -1;
        rings->waits[i + 1] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
}

bool rings_open(struct rings *rings, struct plan *plan, const struct target *target,
                const struct options *options)
{
    struct ring_sizes wanted = choose_sizes(plan, options->rings), sizes = wanted;
    int error;

    /* The watermark is in the attr, so each size needs the events opened anew. */
    do {
        rings_close(rings);
        event_close(&plan->tracker);
        vec_for_each (struct event, event, &plan->events)
            event_close(event);
        if (!open_events(plan, target, options->paused, sizes))
            return false;
        error = attach_all(rings, plan, sizes);
    } while ((error == EPERM || error == ENOMEM) && shrink(&sizes));
    if (!report_sizes(error, wanted, sizes))
        return false;
    rings->have_shrunk = sizes.data != wanted.data;
    rings->fill_time = sizes.data * SECOND / (bytes_per_second(plan) + 1);
    rings->fill_steadily = true;
    vec_for_each (const struct event, event, &plan->events) {
        rings->fill_steadily &= has_rate(event);
        rings->stack_size = MAX(rings->stack_size, event->attr.user_stack_size);
    }
    check_room_for_stacks(rings);
    list_waits(rings);
    return true;
}

static void close_on(struct rings *rings, struct plan *plan, const struct cpu_set *cpus)
{
    vec_for_each (struct cpu_rings, cpu, &rings->cpus)
        if (cpu_set_has(cpus, cpu->cpu))
            cpu->writers.count = 0;
    event_close_on(&plan->tracker, cpus);
    vec_for_each (struct event, event, &plan->events)
        if (event->kind != EVENT_SPE)
            event_close_on(event, cpus);
}

bool rings_extend(struct rings *rings, struct plan *plan, const struct target *part)
{
    event_list *events = &plan->events;

    if (part->is_system)
        close_on(rings, plan, &part->all_cpus);
    bool ok = counters_open_group(&plan->tracker, 1, part, FOR_TRACKING, false);
    for (size_t leader = 0, count; ok && leader < events->count; leader += count) {
        count = event_list_group_size(events, leader);
        ok = events->items[leader].kind == EVENT_SPE ||
             counters_open_group(&events->items[leader], count, part, FOR_SAMPLING, false);
    }

    struct ring_sizes sizes = {.data = rings->data.items[0].size};
    ok &= report_sizes(attach_all(rings, plan, sizes), sizes, sizes);
    list_waits(rings);
    return ok;
}

void rings_close(struct rings *rings)
{
    for (size_t i = 0; i < rings->cpus.count; i++) {
        struct cpu_rings *cpu = &rings->cpus.items[i];
        if (cpu->aux.size)
            munmap((void *)cpu->aux.bytes, cpu->aux.size);
        munmap(cpu->page, machine_page_size() + rings->data.items[i].size);
        close(cpu->fd);
        vec_deinit(&cpu->writers);
    }
    vec_deinit(&rings->cpus);
    vec_deinit(&rings->data);
    free(rings->waits);
    rings->waits = NULL;
    buffer_deinit(&rings->scratch);
}

/* Any descriptor of a ring signals for all, but that of a thread that has ended only hangs up. */
void rings_forget_ended(struct rings *rings)
{
    for (size_t i = 0; i < rings->cpus.count; i++) {
        struct cpu_rings *cpu = &rings->cpus.items[i];
        struct pollfd *wait = &rings->waits[i + 1];
        if (wait->revents & (POLLHUP | POLLERR))
            wait->fd = --cpu->writers.count ? *vec_last(&cpu->writers) : -1;
        wait->revents = 0;
    }
}

bool rings_may_hide_loss(const struct rings *rings)
{
    enum { LARGEST_BESIDE_STACK = 16 << 10 }; /* Twice a tracepoint's fields, or four paths. */

    vec_for_each (const struct ring, ring, &rings->data)
        if (ring->last_fill + rings->stack_size + LARGEST_BESIDE_STACK > ring->size)
            return true;
    return false;
}
