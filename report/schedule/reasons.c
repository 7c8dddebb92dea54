#include "report/schedule/reasons.h"

#include "common/text.h"
#include "report/profile/place.h"

enum side { IN_USER = 1, IN_KERNEL = 2, IN_EITHER = IN_USER | IN_KERNEL };

struct clue {
    enum side side;
    const char *words; /* A function's name holds one of them. */
    struct wait_reason reason;
};

/* The first row that fits any frame holds. A futex serves every way of waiting for another thread,
 * so the C library's names come before the kernel's. They come again last, for stacks that lack the
 * kernel's part. */
static const struct clue clues[] = {
    {IN_KERNEL,
     "io_schedule wait_on_page folio_wait wait_for_completion_io submit_bio blk_mq_ jbd2_ "
     "balance_dirty_pages p9_client rpc_wait fuse_ mmc_ mtd_ spi_ i2c_ usb_ filemap_fault "
     "do_swap_page fsync",
     {WAIT_FOR_IO, "for I/O", false}},
    {IN_KERNEL, "futex_lock_pi", {WAIT_FOR_LOCK, "for a futex", false}},
    {IN_KERNEL,
     "mutex_lock rwsem_down rt_mutex_slowlock rtlock_slowlock",
     {WAIT_FOR_LOCK, "for a lock in the kernel", false}},
    {IN_EITHER, "flock setlk lockf", {WAIT_FOR_LOCK, "for a file lock", false}},
    {IN_USER,
     "lll_lock_wait pthread_mutex_ pthread_rwlock_ mtx_lock lock_contended",
     {WAIT_FOR_LOCK, "for a futex", false}},
    {IN_USER,
     "pthread_cond_ cnd_wait cnd_timedwait condition_variable Condvar pthread_barrier_",
     {WAIT_FOR_EVENT, "for a futex (a condition)", true}},
    {IN_USER,
     "sem_wait sem_timedwait sem_clockwait",
     {WAIT_FOR_EVENT, "for a futex (a semaphore)", true}},
    {IN_USER,
     "pthread_join pthread_clockjoin pthread_timedjoin thread::join",
     {WAIT_FOR_CHILD, "for a thread to end", true}},
    {IN_EITHER, "futex", {WAIT_FOR_LOCK, "for a futex", true}},
    {IN_KERNEL, "msleep usleep_range", {WAIT_FOR_IO, "for a driver's delay", false}},
    {IN_EITHER, "nanosleep usleep timerfd_read", {WAIT_FOR_TIME, "in a sleep", true}},
    {IN_EITHER,
     "do_wait wait4 waitpid waitid vfork kernel_clone _do_fork",
     {WAIT_FOR_CHILD, "for a child", true}},
    {IN_KERNEL, "pipe_ fifo_open", {WAIT_FOR_IO, "for I/O on a pipe", true}},
    {IN_KERNEL, "sock_ unix_ tcp_ inet_ skb_", {WAIT_FOR_IO, "for I/O on a socket", true}},
    {IN_KERNEL, "tty_", {WAIT_FOR_IO, "for I/O on a terminal", true}},
    {IN_EITHER, "poll select", {WAIT_FOR_IO, "for I/O in poll", true}},
    {IN_EITHER,
     "sigsuspend sigtimedwait sigwait signalfd pause do_signal_stop ptrace_stop",
     {WAIT_FOR_EVENT, "for a signal", true}},
    {IN_EITHER,
     "eventfd semtimedop msgrcv msgsnd mq_timed",
     {WAIT_FOR_EVENT, "for a message", true}},
    {IN_KERNEL, "page_fault handle_mm_fault", {WAIT_FOR_IO, "for a page of memory", false}},
    {IN_KERNEL, "wait_for_completion", {WAIT_FOR_IO, "for the kernel to finish a job", false}},
    {IN_USER, "fsync fdatasync", {WAIT_FOR_IO, "for I/O", false}},
    {IN_USER, "read write recv send accept connect ioctl", {WAIT_FOR_IO, "for I/O", true}},
};

/* Whether `word` is there and does not end a longer one: "read" is in "__read", not in "thread". */
static bool holds_word(const char *name, struct span word)
{
    for (const char *at = name; *at; at++)
        if ((at == name || at[-1] < 'a' || at[-1] > 'z') &&
            strncmp(at, (const char *)word.data, word.size) == 0)
            return true;
    return false;
}

static bool fits(const struct profile *profile, struct stack stack, enum side side,
                 const char *words)
{
    for (size_t i = 0; i < stack.depth; i++) {
        const struct function *function = profile_frame_function(profile, stack.frames[i]);
        bool in_kernel = frame_is_kernels(profile, stack.frames[i]);
        if (!function->named || !(side & (in_kernel ? IN_KERNEL : IN_USER)))
            continue;
        for (struct span rest = text_of(words); rest.size;)
            if (holds_word(function->name, text_take_until(&rest, ' ')))
                return true;
    }
    return false;
}

struct stack_clues stack_clues_of(const struct profile *profile, struct stack stack, size_t place)
{
    /* A program's own names prove nothing. */
    struct stack system = stack;
    if (!frame_is_systems(profile, stack.frames[place]))
        system.depth = place;

    struct stack_clues found = {
        .is_kernels_own = frame_is_kernels(profile, stack.frames[stack.depth - 1]),
        .in_timer = fits(profile, system, IN_KERNEL, "hrtimer_ run_timer process_timeout"),
        .in_exit = fits(profile, system, IN_KERNEL, "do_exit do_group_exit mm_release"),
    };
    for (size_t i = 0; i < COUNT_OF(clues) && !found.reason; i++)
        if (fits(profile, system, clues[i].side, clues[i].words))
            found.reason = &clues[i].reason;
    return found;
}

struct wait_reason wait_reason_of(const struct wait *wait, struct stack_clues own,
                                  struct stack_clues waker)
{
    if (wait->state == WAIT_RUNNABLE)
        return (struct wait_reason){WAIT_FOR_CPU, "for a CPU", false};
    if (!own.reason && wait->uninterruptible)
        return (struct wait_reason){WAIT_FOR_IO, "for I/O or a lock in the kernel", false};
    if (!own.reason && own.is_kernels_own)
        return (struct wait_reason){WAIT_FOR_TIME, "for work", true};

    struct wait_reason reason =
        own.reason ? *own.reason : (struct wait_reason){WAIT_FOR_UNKNOWN, "for a wake-up", true};
    if (!reason.may_be_idle)
        return reason;
    if (reason.kind == WAIT_FOR_LOCK && waker.in_exit)
        return (struct wait_reason){WAIT_FOR_CHILD, "for a thread to end", true};
    if (waker.in_timer && wait->waker.is_interrupt)
        reason.kind = WAIT_FOR_TIME;
    return reason;
}

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KIND_COUNT] = {"cpu",   "lock",  "io",     "event",
                                                       "child", "sleep", "unknown"};
    return names[kind];
}
