/* The threads and processes of a recording, as they are at one moment of it. Feed it the records
 * in time order. Zeroed storage is an empty table.
 *
 * Samples can follow a thread's EXIT, so the last few hundred dead threads are kept. Older ones are
 * forgotten, which keeps memory flat however many processes come and go. */
#pragma once

#include "common/containers/hash_index.h"
#include "common/containers/vec.h"
#include "common/perf/task_records.h"
#include "common/process/address_space.h"

struct process {
    int32_t pid, parent;               /* The parent is 0 if unknown. */
    struct buffer command;             /* As a comm_record has it, since the last exec. */
    uint32_t thread_count, dead_count; /* The first includes the second. */
    struct address_space space;

    /* For the recorder, which may miss mappings. A fork passes them on. */
    uint64_t sure_from; /* The time at which `space` was last known to be complete. */
    uint64_t reread_at; /* When to ask /proc again, or 0. */
    int32_t surplus;    /* Mappings since /proc was read, less those that it had. */
};

struct task {
    int32_t tid;
    struct process *process;
    char *comm;     /* NULL if unknown. */
    uint32_t tag;   /* For the caller. NO_ID at first, and again whenever `comm` changes. */
    int32_t origin; /* For the caller. 0 at first, and a fork passes it on. */
    uint64_t exit;  /* 0 while alive, else the number of its EXIT. */
};

/* A mapping with this path takes away all of its process's. */
#define UNMAPPED_PATH "[unmapped]"

enum { TASKS_DEAD_KEPT = 512 };

struct tasks {
    VEC(struct task *) all; /* In no order. */
    struct hash_index by_tid;
    uint64_t exits;
    int32_t dead[TASKS_DEAD_KEPT];
};

/* Makes up a task that it has not heard of. The result lasts until the next fork or exit. */
NEVER_NULL struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid);
/* NULL if unknown. */
struct task *tasks_find(const struct tasks *tasks, int32_t tid);

void tasks_apply_map(struct tasks *tasks, const struct map_record *map, uint32_t object);
void tasks_apply_comm(struct tasks *tasks, const struct comm_record *comm);
void tasks_apply_fork(struct tasks *tasks, const struct fork_record *fork);
void tasks_apply_exit(struct tasks *tasks, const struct fork_record *exit);
/* The task whose exit was `age` exits before the latest, or NULL. */
struct task *tasks_find_dead(const struct tasks *tasks, uint32_t age);
void tasks_deinit(struct tasks *tasks);

struct mapping mapping_of_record(const struct map_record *map, uint32_t object);
