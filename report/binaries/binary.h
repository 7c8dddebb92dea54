/* A file of code that the device had mapped, as the recording describes it. */
#pragma once

#include "common/build_id.h"
#include "report/input/recording_info.h"

/* The kind says what a frame's `location` is. */
enum binary_kind {
    BINARY_FILE,      /* A file offset. */
    BINARY_VDSO,      /* A file offset. */
    BINARY_KERNEL,    /* The run-time address. */
    BINARY_MODULE,    /* The run-time address. */
    BINARY_ANONYMOUS, /* The run-time address, in process `pid`: JIT code. */
    BINARY_UNKNOWN,   /* The run-time address, which no mapping held. */
    BINARY_LABEL,     /* No code: made-up frames such as `[cut: REASON]`, already named. */
};

struct binary {
    uint32_t id; /* Its index in the profile, and the `object` of its mappings. */
    enum binary_kind kind;
    const char *path; /* As recorded; "[kernel.kallsyms]" and "[unknown]" for those kinds. */
    const char *name; /* The last part of the path. */
    struct build_id build_id;
    int32_t pid;

    /* The kernel: the run-time address of this symbol, if the recording gives it (else NULL and
     * 0). A module: the address at which it was loaded. */
    const char *anchor_symbol;
    uint64_t anchor_address;

    /* Where it was mapped. Its stored symbols are in recording_info_binary(). A module's may be
     * there under the kernel's path. */
    const struct recording_info *recording;
};
