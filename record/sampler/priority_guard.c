#include "record/sampler/priority_guard.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/memory.h"
#include "record/system/clock.h"
#include "record/system/threads.h"
#include "record/targets/processes.h"

#define TICK_MIN (4 * MILLISECOND)
#define TICK_MAX (100 * MILLISECOND)
/* Without a round for this long, checkpoints and signals are overdue even if the rings have room.
 */
#define ROUND_OVERDUE (300 * MILLISECOND)

enum { FULL = 256 };
enum { TICKS_PER_FILL = 4, PRIORITY_MAX = 99, POLICY_DEADLINE = 6 };

struct watched_ring {
    struct positions *positions;
    size_t size;
};

struct priority_guard {
    pthread_t thread;
    int stop; /* An eventfd. */
    uint64_t tick;
    uint64_t fill_time; /* 0 if the rings may fill at any rate. */
    id_list tids;       /* Of the threads that it guards. */
    clockid_t sampler_clock;

    atomic_bool sampler_has_deadline; /* Then the guard leaves its policy alone. */
    atomic_uint rounds;
    atomic_size_t ring_count;
    struct watched_ring rings[CPU_MAX];
};

/* By system call, as musl refuses sched_setscheduler(). The nice value stays. */
static bool set_policy(int32_t tid, int policy, int priority)
{
    return syscall(SYS_sched_setscheduler, (long)tid, (long)policy, &priority) == 0;
}

/* SCHED_DEADLINE outranks even priority 99. It needs Linux 3.14 and the freedom of all CPUs. */
static bool set_deadline(int32_t tid, uint64_t runtime, uint64_t period)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {sizeof attr, POLICY_DEADLINE, .runtime = runtime, .deadline = period};

    return syscall(SYS_sched_setattr, (long)tid, &attr, 0L) == 0;
}

/* Of the fullest ring, in parts of FULL. */
static uint32_t highest_fill(const struct priority_guard *guard)
{
    uint32_t highest = 0;

    for (size_t i = 0, count = guard->ring_count; i < count; i++) {
        const struct watched_ring *ring = &guard->rings[i];
        highest = MAX(highest, positions_fill(ring->positions) / (uint32_t)(ring->size / FULL));
    }
    return highest;
}

/* Each look costs the program a switch. So the next is when a ring may have only a tick's room. */
static uint64_t time_to_next_look(const struct priority_guard *guard, uint32_t fill)
{
    uint64_t time_left = guard->fill_time * (FULL - MIN(fill, FULL)) / FULL;
    return MIN(MAX(time_left, 2 * guard->tick) - guard->tick, TICK_MAX);
}

/* False once it is to stop. */
static bool await(const struct priority_guard *guard, uint64_t time)
{
    struct pollfd stop = {.fd = guard->stop, .events = POLLIN};
    return ppoll(&stop, 1, &(struct timespec){.tv_nsec = (long)time}, NULL) <= 0;
}

/* The sampler, whose tid is the pid, ranks above the others. */
static void set_priorities(const struct priority_guard *guard, bool is_lent)
{
    vec_for_each (const int32_t, tid, &guard->tids) {
        bool is_sampler = *tid == getpid();
        if (!is_sampler || !guard->sampler_has_deadline)
            set_policy(*tid, is_lent ? SCHED_FIFO : SCHED_OTHER,
                       is_lent ? PRIORITY_MAX - 2 + is_sampler : 0);
    }
}

/* The writer is raised too, or its backlog would grow, and it might hold a lock that the sampler
 * needs. */
static void lend_priority(struct priority_guard *guard)
{
    uint64_t tick = guard->tick, ran_before = clock_read(guard->sampler_clock);

    set_priorities(guard, true);
    await(guard, tick / 4);
    if (clock_read(guard->sampler_clock) == ran_before && !guard->sampler_has_deadline &&
        set_deadline(getpid(), tick / 2, tick))
        guard->sampler_has_deadline = true;
    await(guard, tick - tick / 4);
    set_priorities(guard, false);
}

/* The sampler does this itself. Linux 6.1 never frees the share of a thread that is taken out of
 * SCHED_DEADLINE while it sleeps, and the device would have less of it for good. */
static void give_up_deadline(struct priority_guard *guard)
{
    if (!guard->sampler_has_deadline)
        return;
    guard->sampler_has_deadline = false; /* First, as we may be starved right after the call. */
    set_policy(0, SCHED_OTHER, 0);
}

static void *keep_watch(void *context)
{
    struct priority_guard *guard = context;
    uint64_t without_round = 0, pause = guard->tick;

    set_deadline(0, guard->tick / 8, guard->tick);
    for (unsigned rounds = 0; await(guard, pause); rounds = guard->rounds) {
        uint32_t fill = highest_fill(guard);

        without_round = rounds == guard->rounds ? without_round + pause : 0;
        pause = time_to_next_look(guard, fill);
        /* The kernel wakes the sampler at half full or earlier, so beyond that it is late. */
        if (without_round >= ROUND_OVERDUE || fill > FULL / 2) {
            lend_priority(guard);
            without_round = 0;
            pause = guard->tick;
        }
    }
    return NULL;
}

static void release(struct priority_guard *guard)
{
    if (guard->stop >= 0)
        close(guard->stop);
    vec_deinit(&guard->tids);
    free(guard);
}

struct priority_guard *priority_guard_create(uint64_t fill_time, bool is_steady)
{
    /* The new thread inherits this, so it runs even if the device is starved already. */
    if (syscall(SYS_sched_getscheduler, 0L) != SCHED_OTHER ||
        !set_policy(0, SCHED_FIFO, PRIORITY_MAX))
        return NULL;

    struct priority_guard *guard = xcalloc(1, sizeof *guard);
    guard->tick = MIN(MAX(fill_time / TICKS_PER_FILL, TICK_MIN), TICK_MAX);
    guard->fill_time = is_steady ? fill_time : 0;
    guard->tids = process_threads(getpid());
    pthread_getcpuclockid(pthread_self(), &guard->sampler_clock);
    guard->stop = eventfd(0, EFD_CLOEXEC);
    bool runs = guard->stop >= 0 && thread_start(&guard->thread, keep_watch, guard);
    set_policy(0, SCHED_OTHER, 0);
    if (runs)
        return guard;
    release(guard);
    return NULL;
}

void priority_guard_destroy(struct priority_guard *guard)
{
    if (!guard)
        return;
    eventfd_write(guard->stop, 1);
    pthread_join(guard->thread, NULL);
    give_up_deadline(guard);
    release(guard);
}

void priority_guard_note_round(struct priority_guard *guard, const struct ring *rings, size_t count)
{
    if (!guard)
        return;
    for (size_t i = guard->ring_count; i < count; i++) {
        guard->rings[i] = (struct watched_ring){rings[i].positions, rings[i].size};
        guard->ring_count++;
    }
    guard->rounds++;
    give_up_deadline(guard);
}
