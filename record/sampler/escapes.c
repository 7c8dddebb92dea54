#include "record/sampler/escapes.h"

#include "record/caveats.h"
#include "record/system/clock.h"
#include "record/targets/processes.h"

/* The kernel splits CPU time into user and system by ticks, so all of a short process's counts as
 * user time, even its exit, which no event sees. That work grows with the pages to free. */
#define TIME_SLACK (30 * MILLISECOND)
#define SLACK_PER_FAULT (MILLISECOND / 20)

struct survivor {
    int32_t pid;
    char *name;
};

void escapes_tell(struct escapes *escapes, const char *name)
{
    escapes->any = true;
    caveat("%s and what it starts are missing: the kernel stops watching a program that is setuid "
           "or setgid, has capabilities or is unreadable; record as root, with -a",
           name);
}

void escapes_note_exit(struct escapes *escapes, int32_t pid)
{
    vec_push(&escapes->exited, pid);
}

static bool seems_dead(const struct tasks *tasks, int32_t pid)
{
    const struct task *task = tasks_find(tasks, pid);
    return !task || task->exit;
}

/* A first thread also exits and lives on when another thread executes a program. Then a COMM
 * revives it, at the latest in the next round. */
void escapes_check(struct escapes *escapes, const struct tasks *tasks)
{
    vec_for_each (struct survivor, survivor, &escapes->survivors) {
        if (seems_dead(tasks, survivor->pid))
            escapes_tell(escapes, survivor->name);
        free(survivor->name);
    }
    escapes->survivors.count = 0;

    vec_for_each (const int32_t, pid, &escapes->exited) {
        char *name = seems_dead(tasks, *pid) ? thread_name_unless_exiting(*pid) : NULL;
        if (name)
            vec_push(&escapes->survivors, (struct survivor){*pid, name});
    }
    escapes->exited.count = 0;
}

void escapes_check_time(struct escapes *escapes, const struct command *command, uint64_t watched)
{
    uint64_t slack = watched / 10 + TIME_SLACK + command->page_faults * SLACK_PER_FAULT;

    if (!escapes->any && command->user_time > watched + slack)
        escapes_tell(escapes, "a process");
}

void escapes_deinit(struct escapes *escapes)
{
    vec_for_each (struct survivor, survivor, &escapes->survivors)
        free(survivor->name);
    vec_deinit(&escapes->survivors);
    vec_deinit(&escapes->exited);
}
