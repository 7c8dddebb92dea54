/* Whether a CPU's PMU really delivers samples. That it opens proves nothing: many boards have its
 * overflow interrupt unwired, misnumbered, or served on the first CPU only. */
#pragma once

#include <stdbool.h>

enum pmu_health {
    PMU_WORKS,
    PMU_UNTESTED,  /* It opens, but we may not run on that CPU. */
    PMU_ABSENT,    /* It does not open for sampling. */
    PMU_FORBIDDEN, /* It cannot leave out the kernel, which we may not see. */
    PMU_SILENT,    /* It opens and never interrupts. */
};

/* Spins on that CPU until a sample of cycles comes, which takes a fraction of a millisecond. */
enum pmu_health pmu_health_test(int cpu, bool with_kernel);
