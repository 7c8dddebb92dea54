/* The events of a plan, opened on a target, with one ring on each CPU that they all write to. */
#pragma once

#include <poll.h>

#include "record/events/plan.h"
#include "record/sampler/ring.h"
#include "record/targets/target.h"

struct cpu_rings {
    int cpu;
    int fd; /* A copy of the descriptor that was mapped, which outlasts its event. */
    struct control_page *page;
    struct ring aux;  /* Of size 0 without SPE. */
    VEC(int) writers; /* The descriptors that still tell when the ring fills. */
};

/* Zeroed storage has none. */
struct rings {
    VEC(struct cpu_rings) cpus;
    VEC(struct ring) data; /* Numbered like `cpus`. */
    struct pollfd *waits;  /* One for the caller, then one for each CPU. */
    struct buffer scratch;
    uint32_t stack_size; /* The most that an event copies. */
    bool have_shrunk;    /* To fit in locked memory. */
    uint64_t fill_time;  /* A guess at how long an empty ring lasts. */
    bool fill_steadily;  /* Every event has a rate, so that is more than a guess. */
};

/* The rings shrink until they fit the limit on locked memory. The events are left disabled, but an
 * exec enables those of a command. */
bool rings_open(struct rings *rings, struct plan *plan, const struct target *target,
                const struct options *options);
/* Opens the events, disabled, on more threads or CPUs. On those CPUs they replace any that were
 * there, whose records must have been read. A hardware trace is not extended. */
bool rings_extend(struct rings *rings, struct plan *plan, const struct target *part);
void rings_close(struct rings *rings);

/* After each poll() of `waits`. */
void rings_forget_ended(struct rings *rings);

/* The kernel reports a loss only with the next record that fits. Whether a ring was so full at its
 * last record that some may have been lost behind it. */
bool rings_may_hide_loss(const struct rings *rings);

/* What gives larger rings, for a message. */
const char *rings_advise_growth(const struct rings *rings);
/* The limits on locked memory with their values, for the caller to free. */
char *rings_describe_limit(void);
