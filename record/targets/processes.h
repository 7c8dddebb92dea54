/* The running processes, from /proc. Any of them may end at any moment, which is no error. */
#pragma once

#include "record/options.h"

id_list processes_all(void);
id_list process_threads(int32_t pid);
/* With `pid` itself, first. */
id_list process_family(int32_t pid);

/* 0 if there is no such thread. */
int32_t process_parent(int32_t pid);
int32_t process_of_thread(int32_t tid);
/* Also one that /proc hides from us. */
bool thread_exists(int32_t tid);
/* A zombie is not. */
bool thread_is_alive(int32_t tid);
bool process_is_alive(int32_t pid);
/* From /proc/TID/stat. */
struct thread_status {
    char name[64];
    char state;
    bool is_exiting;
    int32_t parent_pid, cpu;
    uint64_t start_ticks;
    uint64_t environment_end; /* 0 if it is hidden from us. */
};

bool thread_read_status(int32_t tid, struct thread_status *status);
/* By the wall clock, rounded up to a clock tick. NEVER if there is no such process. */
uint64_t process_start_time(int32_t pid);
/* For the caller to free. NULL from the moment that the thread begins to exit. */
char *thread_name_unless_exiting(int32_t tid);

/* Whether there are processes that we cannot see, being in a container. */
bool pid_namespace_is_nested(void);
