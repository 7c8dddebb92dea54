/* Behaviour that the recorder's tests know in advance. The arguments are scenes, played in turn:
 *
 *     split N       N rounds that spend 60%, 30% and 10% in three functions
 *     early MS      computes for that much CPU time in early(); late MS does so in late()
 *     deep MS       does so below 6 KB of stack, which is then copied wherever the stack starts
 *     family MS     does so in a thread and in a child process at once
 *     sleeper N     sleeps N times 1.5 s in one place, and N times 0.25 s in polls in another
 *     faults N      touches N fresh pages
 *     calls N       calls getppid() N times
 *     block FIFO    blocks in blocked() until the FIFO is opened for writing
 *     naps N        sleeps N times, very briefly
 *     maps N        maps a page of code N times, each at another address
 *     forks N       starts N processes, one after the other
 *     priority N    goes on at that real-time priority, or with 0 as an ordinary thread
 *     breed FIFO    at each SIGUSR1 the youngest thread starts another; once the FIFO is opened
 *                   for writing, each of them touches 20 pages, and their number is printed
 *     postdate FILE dates it in 2050, which a 32-bit touch cannot
 *     say TEXT      prints a line
 *     wait FILE     computes in waiting() until the file exists
 *     user ID ...   runs the rest as a command of that user */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static volatile unsigned sink;

/* Different `salt`s keep the linker from merging the callers. */
INLINE void work(long steps, unsigned salt)
{
    unsigned state = sink;
    for (long i = 0; i < steps; i++)
        state = (state ^ state >> 7) * 1664525 + salt;
    sink = state;
}

static long milliseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

INLINE void work_for(const char *time, unsigned salt)
{
    long end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + strtol(time, NULL, 10);
    while (milliseconds(CLOCK_THREAD_CPUTIME_ID) < end)
        work(200000, salt);
}

KEPT static void sixty(void)
{
    work(6 * 170000L, 1);
}

KEPT static void thirty(void)
{
    work(3 * 170000L, 3);
}

KEPT static void ten(void)
{
    work(170000, 5);
}

KEPT static void split(const char *rounds)
{
    for (long i = strtol(rounds, NULL, 10); i > 0; i--) {
        sixty();
        thirty();
        ten();
    }
}

KEPT static void early(const char *time)
{
    work_for(time, 7);
}

KEPT static void late(const char *time)
{
    work_for(time, 9);
}

KEPT static void *in_thread(void *time)
{
    work_for(time, 11);
    return NULL;
}

KEPT static void in_child(const char *time)
{
    work_for(time, 13);
}

KEPT static void family(const char *time)
{
    pthread_t thread;

    if (fork() == 0) {
        in_child(time);
        _exit(0);
    }
    pthread_create(&thread, NULL, in_thread, (void *)time);
    pthread_join(thread, NULL);
    wait(NULL);
}

KEPT static void long_sleep(void)
{
    nanosleep(&(struct timespec){1, 500000000}, NULL);
    sink++;
}

KEPT static void short_polls(void)
{
    for (long end = milliseconds(CLOCK_MONOTONIC) + 250; milliseconds(CLOCK_MONOTONIC) < end;)
        poll(NULL, 0, 5);
}

KEPT static void sleeper(const char *rounds)
{
    for (long i = strtol(rounds, NULL, 10); i > 0; i--) {
        long_sleep();
        short_polls();
    }
}

KEPT static void faults(const char *count)
{
    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *page = 1;
        munmap((void *)page, 1);
    }
}

KEPT static void calls(const char *count)
{
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        sink += (unsigned)getppid();
}

KEPT static void blocked(const char *fifo)
{
    close(open(fifo, O_RDONLY));
    sink++;
}

static void naps(const char *count)
{
    for (long i = strtol(count, NULL, 10); i > 0; i--)
        usleep(1);
}

/* With pauses, so that the rings need not overflow. */
static void maps(const char *count)
{
    size_t pages = strtoul(count, NULL, 10), page = (size_t)getpagesize();
    char *area = mmap(NULL, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open("/proc/self/exe", O_RDONLY);

    for (size_t i = 0; i < pages; i++) {
        munmap(mmap(area + i * page, page, PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0), page);
        if (i % 200 == 0)
            usleep(1000);
    }
    close(fd);
}

static void forks(const char *count)
{
    for (long i = strtol(count, NULL, 10); i > 0; i--) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
}

static void priority(const char *level)
{
    struct sched_param setting = {.sched_priority = (int)strtol(level, NULL, 10)};

    if (sched_setscheduler(0, setting.sched_priority ? SCHED_FIFO : SCHED_OTHER, &setting) != 0)
        exit(1);
}

#ifndef SYS_utimensat_time64
#define SYS_utimensat_time64 SYS_utimensat
#endif

static void postdate(const char *path)
{
    const long long times[4] = {2524608000, 0, 2524608000, 0};

    if (syscall(SYS_utimensat_time64, AT_FDCWD, path, times, 0) != 0)
        exit(1);
}

static sigset_t breeding_signals;

/* After SIGUSR2, each works when its descendants have. */
static void *breeder(void *count)
{
    pthread_t child;
    int number;

    sigwait(&breeding_signals, &number);
    if (number == SIGUSR1 && pthread_create(&child, NULL, breeder, count) == 0)
        pthread_join(child, NULL);
    faults("20");
    ++*(int *)count;
    return NULL;
}

static void breed(const char *fifo)
{
    pthread_t first;
    int count = 0;

    sigemptyset(&breeding_signals);
    sigaddset(&breeding_signals, SIGUSR1);
    sigaddset(&breeding_signals, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &breeding_signals, NULL);
    pthread_create(&first, NULL, breeder, &count);
    blocked(fifo);
    kill(getpid(), SIGUSR2);
    pthread_join(first, NULL);
    printf("%d\n", count);
}

KEPT static void deep(const char *time)
{
    volatile char frame[6 << 10];

    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 0;
    work_for(time, 17);
}

static void say(const char *text)
{
    puts(text);
    fflush(stdout);
}

KEPT static void waiting(const char *path)
{
    while (access(path, F_OK) != 0)
        work(200000, 15);
}

static const struct {
    const char *name;
    void (*play)(const char *argument);
} scenes[] = {
    {"split", split},     {"early", early},       {"late", late},   {"family", family},
    {"sleeper", sleeper}, {"faults", faults},     {"calls", calls}, {"say", say},
    {"wait", waiting},    {"block", blocked},     {"naps", naps},   {"maps", maps},
    {"forks", forks},     {"priority", priority}, {"breed", breed}, {"postdate", postdate},
    {"deep", deep},
};

static int run_as(const char *user, char **command)
{
    unsigned id = (unsigned)strtoul(user, NULL, 10);

    if (setgid(id) == 0 && setuid(id) == 0)
        execvp(command[0], command);
    return 1;
}

int main(int count, char **arguments)
{
    if (count > 3 && strcmp(arguments[1], "user") == 0)
        return run_as(arguments[2], arguments + 3);
    for (int i = 1; i + 1 < count; i += 2)
        for (size_t scene = 0; scene < sizeof scenes / sizeof *scenes; scene++)
            if (strcmp(arguments[i], scenes[scene].name) == 0)
                scenes[scene].play(arguments[i + 1]);
    return 0;
}
