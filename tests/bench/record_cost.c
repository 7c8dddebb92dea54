/* The workload of record_cost.py.
 *
 *     record_cost ROUNDS            computes about 12 frames deep, and prints how long that took
 *     record_cost peak COMMAND...   runs the command, and prints its peak resident memory */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { LOCAL_WORDS = 48 };

static uint32_t next(uint32_t state)
{
    return state * 1664525 + 1013904223;
}

KEPT static uint32_t mix(const uint32_t *words, uint32_t state)
{
    for (int i = 0; i < 40 * LOCAL_WORDS; i++)
        state = next(state ^ words[state % LOCAL_WORDS]);
    return state;
}

KEPT static uint32_t sort(uint32_t *words, uint32_t state)
{
    for (int i = 1; i < LOCAL_WORDS; i++) {
        uint32_t word = words[i];
        int place = i;
        for (; place > 0 && words[place - 1] > word; place--)
            words[place] = words[place - 1];
        words[place] = word;
    }
    return next(state + words[LOCAL_WORDS / 2]);
}

/* Each level has data of its own on the stack, and two ways down, so stacks differ. */
#define LEVEL(name, first, second)                                                                 \
    KEPT static uint32_t name(const uint32_t *outer, uint32_t state)                               \
    {                                                                                              \
        uint32_t words[LOCAL_WORDS];                                                               \
        for (int i = 0; i < LOCAL_WORDS; i++)                                                      \
            words[i] = i % 4 ? outer[i] >> 8 : (state = next(state));                              \
        state = (first)(words, state);                                                             \
        return (state & 0x300 ? state : (second)(words, state)) + words[1];                        \
    }

LEVEL(level8, mix, sort)
LEVEL(level7, level8, sort)
LEVEL(level6, level7, level8)
LEVEL(level5, level6, level6)
LEVEL(level4, level5, level6)
LEVEL(level3, level4, level4)
LEVEL(level2, level3, level4)
LEVEL(level1, level2, level2)

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static int measure_peak(char **command)
{
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(127);
    }
    struct rusage usage;
    int status;
    waitpid(child, &status, 0);
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("peak_kb=%ld\n", usage.ru_maxrss);
    return status != 0;
}

int main(int count, char **arguments)
{
    if (count > 2 && strcmp(arguments[1], "peak") == 0)
        return measure_peak(arguments + 2);

    static const uint32_t seed[LOCAL_WORDS] = {1, 2, 3};
    long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    long long start = now();
    uint32_t state = 1;
    while (rounds-- > 0)
        state = level1(seed, state);
    printf("time_ns=%lld checksum=%u\n", now() - start, state);
    return 0;
}
