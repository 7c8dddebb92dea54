/* Spends a while in each of the places that a call stack is hard to get out of. Every scenario is a
 * function named through_..., with the frames that a test expects below it.
 *
 *     stack_scenarios MILLISECONDS [PLUGIN]
 *
 * With -DPLUGIN this is the plugin. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

static volatile unsigned sink;

#ifdef PLUGIN

APART void in_plugin(void (*work)(void))
{
    work();
    sink++;
}

#else

static long milliseconds;
static volatile sig_atomic_t waiting;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

APART static void spin(void)
{
    for (long end = now() + milliseconds; now() < end;)
        for (int i = 0; i < 50000; i++)
            sink++;
}

APART static void *through_thread(void *unused)
{
    spin();
    return unused;
}

APART static void *through_endless_leaf(void *unused)
{
    (void)unused;
    for (;;)
        sink++;
}

APART static void on_signal(int number)
{
    (void)number;
    if (waiting)
        spin();
    waiting = 0;
}

APART static void on_signal_with_info(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (waiting)
        spin();
    waiting = 0;
}

/* The alarm repeats, and only one that arrives in here counts. */
APART static void interrupted(void)
{
    for (waiting = 1; waiting;)
        sink++;
}

/* Its frame has a variable size, so the walk needs a register from the signal frame. */
APART static void through_signal(const struct sigaction *action)
{
    volatile char room[8 + sink % 8];

    room[0] = 0;
    sigaction(SIGALRM, action, NULL);
    ualarm(5000, 5000);
    interrupted();
    ualarm(0, 0);
    sink += (unsigned)room[0];
}

APART static void through_vdso(void)
{
    struct timespec time;

    for (long end = now() + milliseconds; now() < end;)
        for (int i = 0; i < 1000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
}

APART static void through_kernel(void)
{
    for (long end = now() + milliseconds; now() < end;)
        for (int i = 0; i < 100; i++)
            syscall(SYS_getppid);
}

APART static void through_recursion(int depth)
{
    if (depth > 1)
        through_recursion(depth - 1);
    else
        spin();
    sink++;
}

APART static void through_huge_frame(void)
{
    volatile char room[40000];

    for (size_t i = 0; i < sizeof room; i += 1024)
        room[i] = 0;
    spin();
    sink += (unsigned)room[0];
}

APART static void through_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_LAZY);
    void (*in_plugin)(void (*work)(void)) = plugin ? dlsym(plugin, "in_plugin") : NULL;

    if (!in_plugin)
        abort();
    in_plugin(spin);
    dlclose(plugin);
    sink++;
}

APART static void through_exit(void)
{
    spin();
    sink++;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    milliseconds = strtol(argv[1], NULL, 10);
    pthread_create(&thread, NULL, through_thread, NULL);
    pthread_join(thread, NULL);
    through_signal(&(struct sigaction){.sa_handler = on_signal});
    through_signal(
        &(struct sigaction){.sa_sigaction = on_signal_with_info, .sa_flags = SA_SIGINFO});
    through_vdso();
    through_kernel();
    through_recursion(100);
    through_huge_frame();
    if (argc > 2)
        through_plugin(argv[2]);

    pthread_create(&thread, NULL, through_endless_leaf, NULL);
    for (long end = now() + milliseconds; now() < end;)
        usleep(5000);
    pthread_detach(thread);
    milliseconds *= 2;
    atexit(through_exit);
    exit(0);
}

#endif
