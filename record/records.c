#include "record/records.h"

/* A process is still sampled while the kernel takes it apart, so its maps outlast a few exits.
 * Those of all the dead that are kept could take more memory than a small device has. */
enum { EXITS_WITH_MAPS = 8 };

static void apply_exit(struct tasks *tasks, const struct fork_record *exit)
{
    tasks_apply_exit(tasks, exit);

    const struct task *dead = tasks_find_dead(tasks, EXITS_WITH_MAPS);
    if (dead && dead->process->dead_count == dead->process->thread_count)
        address_space_deinit(&dead->process->space);
}

void tasks_follow(struct tasks *tasks, struct span record)
{
    struct record_header header = header_at(record.data);
    struct cursor body = record_body(record);
    struct comm_record comm;
    struct fork_record fork;

    if (header.type == RECORD_COMM && comm_record_decode(header, &body, &comm))
        tasks_apply_comm(tasks, &comm);
    else if (header.type == RECORD_FORK && fork_record_decode(header, &body, &fork))
        tasks_apply_fork(tasks, &fork);
    else if (header.type == RECORD_EXIT && fork_record_decode(header, &body, &fork))
        apply_exit(tasks, &fork);
}
