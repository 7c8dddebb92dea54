/* The numbers and layouts of perf_event_open(2) and of perf.data. They are spelt out here because
 * a Windows host has no kernel headers, and a device's SDK may have old ones. */
#pragma once

#include "common/compiler.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" from a little-endian writer. */

enum { PIPE_HEADER_SIZE = 16, FEATURE_BITS = 256, RECORD_SIZE_MAX = 0xfff8 };

/* Linux perf 7.2 warns of a shorter record of this type, so record_end() pads ours. */
enum { EVENT_TYPE_RECORD_SIZE = 80 };

struct file_section {
    uint64_t offset, size;
};

struct file_header {
    uint64_t magic, size, attr_entry_size;
    struct file_section attrs, data, event_types;
    uint64_t features[FEATURE_BITS / 64];
};

struct record_header {
    uint32_t type;
    uint16_t misc, size;
};

enum record_type {
    RECORD_MMAP = 1,
    RECORD_LOST,
    RECORD_COMM,
    RECORD_EXIT,
    RECORD_THROTTLE,
    RECORD_UNTHROTTLE,
    RECORD_FORK,
    RECORD_READ,
    RECORD_SAMPLE,
    RECORD_MMAP2,
    RECORD_AUX,
    RECORD_ITRACE_START,
    RECORD_LOST_SAMPLES,
    RECORD_SWITCH,
    RECORD_SWITCH_CPU_WIDE,
    RECORD_NAMESPACES,
    RECORD_KSYMBOL,
    RECORD_BPF_EVENT,
    RECORD_CGROUP,
    RECORD_TEXT_POKE,
    RECORD_AUX_OUTPUT_HW_ID,

    /* From here on the recorder writes them, not the kernel, and they have no trailer. */
    RECORD_HEADER_ATTR = 64,
    RECORD_HEADER_EVENT_TYPE,
    RECORD_HEADER_TRACING_DATA,
    RECORD_HEADER_BUILD_ID,
    RECORD_FINISHED_ROUND,
    RECORD_ID_INDEX,
    RECORD_AUXTRACE_INFO,
    RECORD_AUXTRACE,
    RECORD_AUXTRACE_ERROR,
    RECORD_THREAD_MAP,
    RECORD_CPU_MAP,
    RECORD_STAT_CONFIG,
    RECORD_STAT,
    RECORD_STAT_ROUND,
    RECORD_EVENT_UPDATE,
    RECORD_TIME_CONV,
    RECORD_HEADER_FEATURE,
    RECORD_COMPRESSED,
    RECORD_FINISHED_INIT,
    RECORD_COMPRESSED2,
};

enum cpu_mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
};

/* The period of an "off-cpu" sample of ours whose thread was blocked already when sampling began.
 */
enum { STANDING_WAIT_PERIOD = 1 };

/* In a tracepoint's common_flags: TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ. */
enum { TRACED_IN_INTERRUPT = 0x18 };

/* Bits of record_header.misc. One bit means different things in different records. */
enum {
    MISC_MODE_MASK = 7,
    MISC_MMAP_DATA = 0x2000,
    MISC_COMM_EXEC = 0x2000,
    MISC_FORK_EXISTING = 0x2000,
    MISC_SWITCH_OUT = 0x2000,
    MISC_SWITCH_PREEMPTED = 0x4000,
    MISC_MMAP_BUILD_ID = 0x4000,
    MISC_BUILD_ID_SIZE = 0x8000,
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID,
    FEATURE_HOSTNAME,
    FEATURE_OS_RELEASE,
    FEATURE_VERSION,
    FEATURE_ARCH,
    FEATURE_CPU_COUNT,
    FEATURE_CPU_DESCRIPTION,
    FEATURE_CPU_ID,
    FEATURE_TOTAL_MEMORY,
    FEATURE_COMMAND_LINE,
    FEATURE_EVENT_DESCRIPTIONS,
    FEATURE_CPU_TOPOLOGY,
    FEATURE_NUMA_TOPOLOGY,
    FEATURE_BRANCH_STACK,
    FEATURE_PMU_MAPPINGS,
    FEATURE_GROUP_DESCRIPTIONS,
    FEATURE_AUXTRACE,
    FEATURE_STAT,
    FEATURE_CACHE,
    FEATURE_SAMPLE_TIME,
    FEATURE_MEMORY_TOPOLOGY,
    FEATURE_CLOCK_ID,
    FEATURE_DIRECTORY_FORMAT,
    FEATURE_BPF_PROGRAMS,
    FEATURE_BPF_BTF,
    FEATURE_COMPRESSED,
    FEATURE_CPU_PMU_CAPS,
    FEATURE_CLOCK_DATA,
    FEATURE_HYBRID_TOPOLOGY,
    FEATURE_PMU_CAPS,
};

/* struct perf_event_attr, with the bit fields as masks in `flags`. */
struct attr {
    uint32_t type, size;
    uint64_t config;
    uint64_t period; /* Samples a second, with ATTR_FREQ. */
    uint64_t sample_type, read_format, flags;
    uint32_t wakeup; /* Bytes with ATTR_WATERMARK, else samples. */
    uint32_t breakpoint_type;
    uint64_t config1, config2, branch_sample_type, user_registers;
    uint32_t user_stack_size;
    int32_t clock_id;
    uint64_t interrupt_registers;
    uint32_t aux_watermark;
    uint16_t max_stack, reserved2;
    uint32_t aux_sample_size, reserved3;
    uint64_t signal_data;
};

_Static_assert(sizeof(struct attr) == 128, "the largest attr that Linux perf 6.1 accepts");
_Static_assert(sizeof(struct file_header) == 104, "the header has no padding");

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000) /* Every time is in nanoseconds. */

enum attr_type {
    TYPE_HARDWARE,
    TYPE_SOFTWARE,
    TYPE_TRACEPOINT,
    TYPE_CACHE,
    TYPE_RAW,
    TYPE_BREAKPOINT
};

/* Configs of TYPE_SOFTWARE. */
enum { SOFTWARE_CPU_CLOCK, SOFTWARE_TASK_CLOCK, SOFTWARE_CONTEXT_SWITCHES = 3, SOFTWARE_DUMMY = 9 };

#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_PINNED BIT(2)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HYPERVISOR BIT(6)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_PRECISE_MASK (BIT(15) | BIT(16))
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_KERNEL_CHAIN BIT(21)
#define ATTR_EXCLUDE_USER_CHAIN BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCK_ID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_BUILD_ID BIT(34)
#define ATTR_DEFER_CHAIN BIT(38)

enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_DATA_SRC = 1 << 15,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_TRANSACTION = 1 << 17,
    SAMPLE_REGS_INTR = 1 << 18,
    SAMPLE_PHYS_ADDR = 1 << 19,
    SAMPLE_AUX = 1 << 20,
    SAMPLE_CGROUP = 1 << 21,
    SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum { BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19, BRANCH_ENTRY_SIZE = 24 };
enum register_abi { REGISTERS_NONE, REGISTERS_32, REGISTERS_64 };

/* Markers in a call chain: the addresses that follow belong to this context. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_GUEST_USER ((uint64_t)-2560)
#define CONTEXT_FIRST_MARKER ((uint64_t)-4095)
