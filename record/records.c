#include "record/records.h"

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
        tasks_apply_exit(tasks, &fork);
}
