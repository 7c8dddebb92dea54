#include "record/events/kernel.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/system/clock.h"
#include "record/system/files.h"

/* Each probe is the plainest event with these additions. */
static const struct {
    struct capability_text text;
    struct attr attr;
} probes[CAPABILITY_COUNT] = {
    [CAN_SAMPLE_KERNEL] = {{"kernel samples", NULL, NULL}, {0}},
    [CAN_USE_DUMMY] = {{"dummy event", "3.12", NULL}, {.config = SOFTWARE_DUMMY}},
    [CAN_IDENTIFY_FILES] = {{"mmap2", "3.16", "the names of short processes cannot be checked"},
                            {.flags = ATTR_MMAP | ATTR_MMAP2}},
    [CAN_GIVE_BUILD_IDS] = {{"build_id", "5.12", "a short process whose file is gone has no names"},
                            {.flags = ATTR_MMAP | ATTR_MMAP2 | ATTR_BUILD_ID}},
    [CAN_MARK_EXEC] = {{"comm_exec", "3.16", NULL}, {.flags = ATTR_COMM | ATTR_COMM_EXEC}},
    [CAN_CHOOSE_CLOCK] = {{"use_clockid", "4.1", "times are on the kernel's own clock"},
                          {.flags = ATTR_USE_CLOCK_ID, .clock_id = CLOCK_MONOTONIC}},
    [CAN_OMIT_KERNEL_CHAIN] = {{"exclude_callchain_kernel", "3.7", NULL},
                               {.flags = ATTR_EXCLUDE_KERNEL_CHAIN}},
    [CAN_COPY_STACKS] = {{"stack copies", "3.13 on 32-bit ARM", "call stacks need frame pointers"},
                         {.sample_type = SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER,
                          .flags = ATTR_EXCLUDE_KERNEL_CHAIN | ATTR_EXCLUDE_USER_CHAIN,
                          .user_registers = 1,
                          .user_stack_size = 8}},
    [CAN_REPORT_SWITCHES] = {{"context_switch", "4.3",
                              "--off-cpu counts a thread as blocked until its next sample"},
                             {.flags = ATTR_CONTEXT_SWITCH}},
    [CAN_MARK_PREEMPTION] = {{"preemption marks", "4.17",
                              "--off-cpu counts the wait for a CPU after a preemption as blocked"},
                             {.flags = ATTR_CONTEXT_SWITCH}},
    [CAN_COUNT_LOST] = {{"lost counts", "6.0", "samples lost at the very end go uncounted"},
                        {.read_format = READ_LOST}},
};

int kernel_open_event(const struct attr *attr, int32_t tid, int cpu, int group_fd)
{
    /* An old kernel takes a larger attr than its own if the rest is zero, else writes to `size`. */
    struct attr copy = *attr;

    copy.size = sizeof copy;
    return (int)syscall(SYS_perf_event_open, &copy, (long)tid, (long)cpu, (long)group_fd, 0L);
}

int kernel_try_event(const struct attr *attr, int32_t tid, int cpu)
{
    int fd = kernel_open_event(attr, tid, cpu, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static int try_on_timer(struct attr attr, uint64_t flags)
{
    attr.type = TYPE_SOFTWARE;
    attr.period = SECOND;
    attr.flags |= ATTR_DISABLED | flags;
    return kernel_try_event(&attr, 0, -1);
}

bool kernel_probe(struct kernel_support *support)
{
    int error = try_on_timer((struct attr){0}, ATTR_EXCLUDE_KERNEL);

    if (error) {
        char *cause = kernel_explain(error, &(struct attr){.flags = ATTR_EXCLUDE_KERNEL}, 0);
        diag_print(DIAG_ERRORS, "cannot open any event: %s", cause);
        free(cause);
        return false;
    }
    for (size_t i = 0; i < CAPABILITY_COUNT; i++) {
        uint64_t flags = i == CAN_SAMPLE_KERNEL ? 0 : ATTR_EXCLUDE_KERNEL;
        support->has[i] = try_on_timer(probes[i].attr, flags) == 0;
    }
    return true;
}

struct capability_text capability_describe(enum capability capability)
{
    return probes[capability].text;
}

bool kernel_samples_registers(uint64_t mask)
{
    struct attr attr = {.sample_type = SAMPLE_REGS_USER, .user_registers = mask};
    return try_on_timer(attr, ATTR_EXCLUDE_KERNEL) == 0;
}

int kernel_paranoia(void)
{
    return (int)file_number(2, "/proc/sys/kernel/perf_event_paranoid");
}

uint64_t kernel_max_frequency(void)
{
    return (uint64_t)file_number(100000, "/proc/sys/kernel/perf_event_max_sample_rate");
}

uint64_t kernel_timer_resolution(void)
{
    struct timespec resolution = {0};

    clock_getres(CLOCK_MONOTONIC, &resolution);
    return time_of(resolution);
}

/* Android's shell may not write sysctls, but init sets this one to 1 when the property changes. */
char *kernel_advise_opening(int paranoia)
{
    if (!getenv("ANDROID_ROOT") && access("/system/bin/setprop", F_OK) != 0)
        return xformat("%s, or: sysctl kernel.perf_event_paranoid=%d",
                       geteuid() == 0 ? "grant CAP_PERFMON" : "run as root", paranoia);
    return xstrdup(paranoia >= 1 ? "run: setprop security.perf_harden 0"
                                 : "run as root, as after `adb root`");
}

static char *with_advice(char *cause, int paranoia)
{
    char *advice = kernel_advise_opening(paranoia), *text = xformat("%s; %s", cause, advice);

    free(advice);
    free(cause);
    return text;
}

static char *explain_refusal(int error, const struct attr *attr, int32_t tid)
{
    int paranoia = kernel_paranoia(), needed = 2;

    if (attr->type == TYPE_TRACEPOINT && (attr->sample_type & SAMPLE_RAW))
        needed = -1;
    else if (tid == -1)
        needed = 0;
    else if (!(attr->flags & ATTR_EXCLUDE_KERNEL))
        needed = 1;

    if (paranoia > needed && geteuid() != 0)
        return with_advice(
            xformat("%s, as kernel.perf_event_paranoid is %d", strerror(error), paranoia), needed);
    /* The levels above 2 are the distributions' own, and Debian's does not yield to CAP_PERFMON. */
    if (paranoia > 2)
        return xformat("%s, as kernel.perf_event_paranoid is %d; grant CAP_SYS_ADMIN, or: sysctl "
                       "kernel.perf_event_paranoid=%d",
                       strerror(error), paranoia, needed);
    return xformat("%s (kernel.perf_event_paranoid is %d); %s", strerror(error), paranoia,
                   tid > 0 && geteuid() != 0
                       ? "only root may watch another user's process"
                       : "a container or a security policy forbids it: grant CAP_PERFMON or "
                         "CAP_SYS_ADMIN, and allow perf_event_open");
}

static const char *explain_rejection(const struct attr *attr, int32_t tid)
{
    if (attr->sample_type & SAMPLE_BRANCH_STACK)
        return "this CPU or its driver records no such branches; leave out -b and -j";
    if (attr->flags & ATTR_PRECISE_MASK)
        return "this PMU is not that precise; use :P, or leave out :p";
    if ((attr->flags & ATTR_USE_CLOCK_ID) && attr->clock_id != CLOCK_MONOTONIC &&
        attr->clock_id != CLOCK_MONOTONIC_RAW)
        return "the kernel refuses it; a PMU's interrupt can read only -k monotonic and raw";
    if (attr->type > TYPE_BREAKPOINT && (tid != -1 || attr->period))
        return "its PMU refuses these settings; some can only count, with --count-only -a";
    return "the PMU cannot do this: it may lack sampling, :u and :k, or counters for the whole "
           "group; record --check tells more";
}

/* Counting rules out a PMU that lacks only its interrupt, which gives the same error. */
bool kernel_pmu_refuses_filter(int cpu)
{
    struct attr cycles = {.type = TYPE_HARDWARE, .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL};
    return kernel_try_event(&cycles, 0, cpu) == EOPNOTSUPP;
}

char *kernel_explain_filter(void)
{
    const char *cause = "the PMU cannot tell a program from the kernel, as on Cortex-A8 and A9";

    if (try_on_timer((struct attr){0}, 0) == 0)
        return xformat("%s; leave out :u and :k", cause);
    return with_advice(xformat("%s, and this user may not see the kernel", cause), 1);
}

char *kernel_explain(int error, const struct attr *attr, int32_t tid)
{
    if (error == EOPNOTSUPP && (attr->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER)) &&
        kernel_pmu_refuses_filter(-1))
        return kernel_explain_filter();
    switch (error) {
    case EACCES:
    case EPERM:
        return explain_refusal(error, attr, tid);
    case EINVAL:
    case E2BIG:
    case EOPNOTSUPP:
        return xstrdup(explain_rejection(attr, tid));
    case ENOSYS:
        return xstrdup("this kernel has no perf events; build it with CONFIG_PERF_EVENTS=y");
    case ENOENT:
    case ENODEV:
        return xstrdup("this device does not have it; record --list shows those that it has");
    case EMFILE:
        return xformat("too many open files, as each thread needs one for each CPU and event; "
                       "raise `ulimit -n`%s",
                       tid == -1 ? "" : ", or use -a");
    case EBUSY:
        return xstrdup("another profiler holds the PMU; stop it, or use -e cpu-clock");
    default:
        return xformat("%s; record --check tells what this device can do", strerror(error));
    }
}
