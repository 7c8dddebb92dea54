#include "record/events/pmu_health.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/events/control_page.h"
#include "record/events/kernel.h"
#include "record/system/clock.h"

enum { CYCLES_PER_SAMPLE = 200000, SPINS_PER_LOOK = 20000 };

/* Of our own CPU time. Hardware needs a thousandth of it, an emulator under load much more. */
#define TIME_LIMIT (200 * MILLISECOND)

static enum pmu_health spin_until_sampled(int fd)
{
    size_t size = 2 * machine_page_size();
    struct control_page *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (page == MAP_FAILED)
        return PMU_UNTESTED;

    uint64_t deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + TIME_LIMIT;
    bool sampled = false;
    while (!sampled && clock_read(CLOCK_THREAD_CPUTIME_ID) < deadline)
        for (int i = 0; i < SPINS_PER_LOOK && !sampled; i++)
            sampled = positions_head(&page->data, 0) != 0;
    munmap(page, size);
    return sampled ? PMU_WORKS : PMU_SILENT;
}

enum pmu_health pmu_health_test(int cpu, bool with_kernel)
{
    struct attr cycles = {
        .type = TYPE_HARDWARE,
        .period = CYCLES_PER_SAMPLE,
        .sample_type = SAMPLE_IP,
        .flags = with_kernel ? 0 : ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HYPERVISOR,
    };
    int fd = kernel_open_event(&cycles, 0, cpu, -1);
    if (fd < 0)
        return !with_kernel && kernel_pmu_refuses_filter(cpu) ? PMU_FORBIDDEN : PMU_ABSENT;

    enum pmu_health health = PMU_UNTESTED;
    cpu_set_t before, only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    if (sched_getaffinity(0, sizeof before, &before) == 0 &&
        sched_setaffinity(0, sizeof only, &only) == 0) {
        health = spin_until_sampled(fd);
        sched_setaffinity(0, sizeof before, &before);
    }
    close(fd);
    return health;
}
