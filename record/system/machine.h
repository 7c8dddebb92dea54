/* The device's CPUs and memory. */
#pragma once

#include <stdbool.h>

#include "common/compiler.h"

enum { CPU_MAX = 1024 };

/* Zeroed storage is an empty set. */
struct cpu_set {
    uint64_t bits[CPU_MAX / 64];
};

/* From the kernel's notation, "0-3,6". False, with no message, for anything else. */
bool cpu_set_parse(struct cpu_set *set, const char *text);
void cpu_set_add(struct cpu_set *set, int cpu);
bool cpu_set_has(const struct cpu_set *set, int cpu);
/* The lowest CPU above `cpu`, or -1. Start from -1. */
int cpu_set_next(const struct cpu_set *set, int cpu);
unsigned cpu_set_count(const struct cpu_set *set);
struct cpu_set cpu_set_common(const struct cpu_set *a, const struct cpu_set *b);

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define cpu_set_for_each(cpu, set) for (int cpu = -1; ((cpu) = cpu_set_next(set, cpu)) >= 0;)

struct cpu_set machine_online_cpus(void);
/* With those that are offline. */
struct cpu_set machine_present_cpus(void);

uint64_t machine_memory(void);
size_t machine_page_size(void);
