/* The stopwatch of record_cost.py. `record_cost NAME COMMAND...` runs the command, and prints the
 * time that it took, its CPU time, and the peak memory of our parent, which is the profiler. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long nanoseconds(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

static long parents_peak(void)
{
    char line[256];
    long peak = 0;

    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            peak = strtol(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return peak;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;

    long long start = read_clock(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    int status;
    waitpid(child, &status, 0);
    long long elapsed = read_clock(CLOCK_MONOTONIC) - start;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    long peak = parents_peak();
    long long cpu = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime) +
                    read_clock(CLOCK_PROCESS_CPUTIME_ID);
    fprintf(stderr, "%s_ns=%lld %s_cpu_ns=%lld %s_kb=%ld\n", arguments[1], elapsed, arguments[1],
            cpu, arguments[1], peak);
    return status != 0;
}
