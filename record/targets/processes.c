#include "record/targets/processes.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "record/system/clock.h"
#include "record/system/files.h"

#define PROC_PID_INIT_INO 0xeffffffcU /* Linux, include/linux/proc_ns.h. */

enum { PF_EXITING = 4 };
/* As proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_PARENT,
    STAT_FLAGS = 9,
    STAT_START = 22,
    STAT_CPU = 39,
    STAT_ENVIRONMENT_END = 51
};

/* Takes the names over. */
static id_list numbers_among(name_list names)
{
    id_list ids = {0};

    vec_for_each (char *, name, &names) {
        long id = strtol(*name, NULL, 10);
        if (id > 0)
            vec_push(&ids, (int32_t)id);
    }
    vec_free_all(&names);
    return ids;
}

id_list processes_all(void)
{
    return numbers_among(directory_names("/proc"));
}

id_list process_threads(int32_t pid)
{
    return numbers_among(directory_names("/proc/%d/task", pid));
}

static int32_t status_number(int32_t tid, const char *key)
{
    char *text = file_field(key, "/proc/%d/status", tid);
    long number = text ? strtol(text, NULL, 10) : 0;

    free(text);
    return (int32_t)number;
}

int32_t process_parent(int32_t pid)
{
    return status_number(pid, "PPid");
}

id_list process_family(int32_t pid)
{
    id_list all = processes_all(), parents = {0}, family = {0};

    vec_for_each (int32_t, candidate, &all)
        vec_push(&parents, process_parent(*candidate));
    vec_push(&family, pid);
    for (size_t member = 0; member < family.count; member++) {
        for (size_t i = 0; i < parents.count; i++) {
            if (parents.items[i] == family.items[member]) {
                vec_push(&family, all.items[i]);
                parents.items[i] = 0;
            }
        }
    }
    vec_deinit(&all);
    vec_deinit(&parents);
    return family;
}

int32_t process_of_thread(int32_t tid)
{
    return status_number(tid, "Tgid");
}

bool thread_exists(int32_t tid)
{
    return kill(tid, 0) == 0 || errno != ESRCH;
}

bool thread_is_alive(int32_t tid)
{
    char *state = file_field("State", "/proc/%d/status", tid);
    bool alive = state && *state != 'Z' && *state != 'X';

    free(state);
    return alive;
}

bool process_is_alive(int32_t pid)
{
    /* The first thread stays as a zombie while others run. */
    return thread_is_alive(pid) || status_number(pid, "Threads") > 1;
}

/* 412 (name) S 1 412 ... */
bool thread_read_status(int32_t tid, struct thread_status *status)
{
    char *text = file_text("/proc/%d/task/%d/stat", tid, tid);
    const char *start = text ? strchr(text, '(') : NULL, *end = text ? strrchr(text, ')') : NULL;
    bool is_there = start && end > start && end[1];
    uint64_t fields[STAT_ENVIRONMENT_END + 1] = {0};

    if (is_there) {
        const char *at = end + 2;
        for (size_t i = STAT_STATE + 1; i < COUNT_OF(fields) && (at = strchr(at + 1, ' ')); i++)
            fields[i] = strtoull(at, NULL, 10);
        *status = (struct thread_status){
            .state = end[2],
            .is_exiting = fields[STAT_FLAGS] & PF_EXITING,
            .parent_pid = (int32_t)fields[STAT_PARENT],
            .cpu = (int32_t)fields[STAT_CPU],
            .start_ticks = fields[STAT_START],
            .environment_end = fields[STAT_ENVIRONMENT_END],
        };
        memcpy(status->name, start + 1, MIN((size_t)(end - start - 1), sizeof status->name - 1));
    }
    free(text);
    return is_there;
}

uint64_t process_start_time(int32_t pid)
{
    struct thread_status status;
    if (!thread_read_status(pid, &status))
        return NEVER;

    uint64_t since_boot = (status.start_ticks + 1) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t uptime = clock_read(CLOCK_BOOTTIME), later = clock_read(CLOCK_REALTIME) + since_boot;
    return later - MIN(uptime, later);
}

char *thread_name_unless_exiting(int32_t tid)
{
    struct thread_status status;
    return thread_read_status(tid, &status) && !status.is_exiting ? xstrdup(status.name) : NULL;
}

bool pid_namespace_is_nested(void)
{
    struct stat ours;
    return stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino != PROC_PID_INIT_INO;
}
