#include "record/system/machine.h"

#include <ctype.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "record/system/files.h"

static bool take_cpu(const char **text, int *cpu)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    bool valid = isdigit((unsigned char)**text) && number < CPU_MAX;

    *cpu = (int)number;
    *text = end;
    return valid;
}

bool cpu_set_parse(struct cpu_set *set, const char *text)
{
    *set = (struct cpu_set){0};
    do {
        int first, last;
        if (!take_cpu(&text, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!take_cpu(&text, &last) || last < first)
                return false;
        }
        for (int cpu = first; cpu <= last; cpu++)
            cpu_set_add(set, cpu);
    } while (*text++ == ',');
    return text[-1] == '\0';
}

void cpu_set_add(struct cpu_set *set, int cpu)
{
    set->bits[cpu / 64] |= BIT(cpu % 64);
}

bool cpu_set_has(const struct cpu_set *set, int cpu)
{
    return set->bits[cpu / 64] & BIT(cpu % 64);
}

int cpu_set_next(const struct cpu_set *set, int cpu)
{
    for (cpu++; cpu < CPU_MAX; cpu = (cpu | 63) + 1) {
        uint64_t rest = set->bits[cpu / 64] >> cpu % 64;
        if (rest)
            return cpu + (int)lowest_bit(rest);
    }
    return -1;
}

unsigned cpu_set_count(const struct cpu_set *set)
{
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(set->bits); i++)
        count += count_bits(set->bits[i]);
    return count;
}

struct cpu_set cpu_set_common(const struct cpu_set *a, const struct cpu_set *b)
{
    struct cpu_set common;
    for (size_t i = 0; i < COUNT_OF(common.bits); i++)
        common.bits[i] = a->bits[i] & b->bits[i];
    return common;
}

static struct cpu_set listed_cpus(const char *list)
{
    struct cpu_set set = {0};
    char *text = file_text("/sys/devices/system/cpu/%s", list);

    /* A bare root file system may not have /sys mounted. */
    if (!text || !cpu_set_parse(&set, text))
        for (int cpu = MIN(get_nprocs(), CPU_MAX); cpu-- > 0;)
            cpu_set_add(&set, cpu);
    free(text);
    return set;
}

struct cpu_set machine_online_cpus(void)
{
    return listed_cpus("online");
}

struct cpu_set machine_present_cpus(void)
{
    return listed_cpus("present");
}

uint64_t machine_memory(void)
{
    struct sysinfo info = {0};
    sysinfo(&info);
    return (uint64_t)info.totalram * info.mem_unit;
}

size_t machine_page_size(void)
{
    return (size_t)getpagesize();
}
