#include "common/process/tasks.h"

#include "common/memory.h"

static uint32_t hash_tid(int32_t tid)
{
    return (uint32_t)tid * 0x9e3779b1U >> 4 ^ (uint32_t)tid;
}

static uint32_t position_of(const struct tasks *tasks, int32_t tid)
{
    struct hash_probe probe = hash_index_probe(&tasks->by_tid, hash_tid(tid));
    while (hash_index_next(&tasks->by_tid, &probe))
        if (tasks->all.items[probe.id]->tid == tid)
            return probe.id;
    return NO_ID;
}

struct task *tasks_find(const struct tasks *tasks, int32_t tid)
{
    uint32_t position = position_of(tasks, tid);
    return position == NO_ID ? NULL : tasks->all.items[position];
}

static void task_destroy(struct task *task)
{
    task->process->dead_count -= task->exit != 0;
    if (--task->process->thread_count == 0) {
        address_space_deinit(&task->process->space);
        buffer_deinit(&task->process->command);
        free(task->process);
    }
    free(task->comm);
    free(task);
}

static void forget(struct tasks *tasks, int32_t tid)
{
    uint32_t position = position_of(tasks, tid);
    if (position == NO_ID)
        return;
    hash_index_remove(&tasks->by_tid, hash_tid(tid), position);
    task_destroy(tasks->all.items[position]);

    uint32_t last = (uint32_t)--tasks->all.count;
    if (position != last) {
        struct task *moved = tasks->all.items[position] = tasks->all.items[last];
        hash_index_remove(&tasks->by_tid, hash_tid(moved->tid), last);
        hash_index_add(&tasks->by_tid, hash_tid(moved->tid), position);
    }
}

/* Replaces any task of that tid. A NULL `process` starts one, whose pid is `tid`. */
static struct task *add_task(struct tasks *tasks, int32_t tid, struct process *process)
{
    if (!process) {
        process = xcalloc(1, sizeof *process);
        process->pid = tid;
    }
    process->thread_count++;
    forget(tasks, tid);

    struct task *task = xmalloc(sizeof *task);
    *task = (struct task){.tid = tid, .process = process, .tag = NO_ID};
    hash_index_add(&tasks->by_tid, hash_tid(tid), tasks->all.count);
    vec_push(&tasks->all, task);
    return task;
}

static void set_comm(struct task *task, const char *name)
{
    char *copy = name ? xstrdup(name) : NULL;
    free(task->comm);
    task->comm = copy;
    task->tag = NO_ID;
}

struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid)
{
    /* The kernel gives pid -1 for a thread that is nearly gone. */
    struct task *task = tasks_find(tasks, tid);
    if (task && (task->process->pid == pid || pid == -1))
        return task;
    if (pid == tid || pid == -1)
        return add_task(tasks, tid, NULL);
    return add_task(tasks, tid, tasks_get(tasks, pid, pid)->process);
}

struct mapping mapping_of_record(const struct map_record *map, uint32_t object)
{
    uint64_t end = map->size > UINT64_MAX - map->start ? UINT64_MAX : map->start + map->size;
    return (struct mapping){map->start, end, map->offset, object};
}

void tasks_apply_map(struct tasks *tasks, const struct map_record *map, uint32_t object)
{
    struct address_space *space = &tasks_get(tasks, map->pid, map->tid)->process->space;

    if (strcmp(map->path, UNMAPPED_PATH) == 0)
        address_space_deinit(space);
    else
        address_space_map(space, mapping_of_record(map, object));
}

void tasks_apply_comm(struct tasks *tasks, const struct comm_record *comm)
{
    struct task *task = tasks_get(tasks, comm->pid, comm->tid);

    set_comm(task, comm->name);
    if (comm->exec) {
        /* An exec from another thread takes over the tid of the leader, which has just exited. */
        task->process->dead_count -= task->exit != 0;
        task->exit = 0;
        address_space_deinit(&task->process->space);
    }
    if (comm->exec || comm->command.size) {
        task->process->command.size = 0;
        buffer_put(&task->process->command, comm->command.data, comm->command.size);
    }
    if (!task->process->parent)
        task->process->parent = comm->parent_pid;
}

void tasks_apply_fork(struct tasks *tasks, const struct fork_record *fork)
{
    if (fork->existing) {
        tasks_get(tasks, fork->pid, fork->tid);
        return;
    }
    if (fork->tid == fork->parent_tid)
        return;

    struct task *parent = tasks_get(tasks, fork->parent_pid, fork->parent_tid);
    struct process inherited = *parent->process;
    inherited.space = address_space_copy(&inherited.space);
    char *comm = parent->comm ? xstrdup(parent->comm) : NULL;
    int32_t origin = parent->origin;

    struct task *child;
    if (fork->pid == fork->tid) {
        child = add_task(tasks, fork->tid, NULL);
        inherited.parent = inherited.pid;
        inherited.pid = fork->pid;
        inherited.thread_count = 1;
        inherited.dead_count = 0;
        inherited.command = (struct buffer){0};
        *child->process = inherited;
    } else {
        child = add_task(tasks, fork->tid, tasks_get(tasks, fork->pid, fork->pid)->process);
        address_space_deinit(&inherited.space);
    }
    child->comm = comm;
    child->origin = origin;
}

/* New threads find their process through its leader, so that outstays the others. */
static bool leads_others(const struct task *task)
{
    return task->tid == task->process->pid && task->process->thread_count > 1;
}

static void bury(struct tasks *tasks, struct task *task)
{
    struct process *process = task->process;

    if (leads_others(task))
        return;
    struct task *leader = tasks_find(tasks, process->pid);
    bool leader_is_due = process->thread_count == 2 && leader && leader->process == process &&
                         leader->exit && leader->exit < task->exit;
    forget(tasks, task->tid);
    if (leader_is_due)
        forget(tasks, leader->tid);
}

struct task *tasks_find_dead(const struct tasks *tasks, uint32_t age)
{
    uint64_t number = tasks->exits - age;
    struct task *task =
        age < tasks->exits ? tasks_find(tasks, tasks->dead[number % TASKS_DEAD_KEPT]) : NULL;

    return task && task->exit == number ? task : NULL;
}

void tasks_apply_exit(struct tasks *tasks, const struct fork_record *exit)
{
    struct task *task = tasks_find(tasks, exit->tid);
    if (!task || task->exit)
        return;

    task->exit = ++tasks->exits;
    task->process->dead_count++;
    struct task *oldest = tasks_find_dead(tasks, TASKS_DEAD_KEPT);
    tasks->dead[tasks->exits % TASKS_DEAD_KEPT] = exit->tid;
    if (oldest)
        bury(tasks, oldest);
}

void tasks_deinit(struct tasks *tasks)
{
    vec_for_each (struct task *, task, &tasks->all)
        task_destroy(*task);
    vec_deinit(&tasks->all);
    hash_index_deinit(&tasks->by_tid);
    tasks->exits = 0;
}
