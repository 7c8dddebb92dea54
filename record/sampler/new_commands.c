#include "record/sampler/new_commands.h"

#include "record/targets/command_line.h"

/* The rest go without, so that a storm of processes cannot keep us from the rings. */
enum { COMMANDS_PER_ROUND = 64, PIDS_KEPT = 4096 };

void new_commands_note(struct new_commands *commands, struct span record)
{
    struct record_header header = header_at(record.data);

    if (header.type == RECORD_COMM && (header.misc & MISC_COMM_EXEC) &&
        commands->pids.count < PIDS_KEPT)
        vec_push(&commands->pids, (int32_t)load_u32(record.data + sizeof header));
}

void new_commands_describe(struct new_commands *commands, const struct tasks *tasks,
                           const struct attr *attr, struct sample trailer, record_consumer *consume,
                           void *context)
{
    struct buffer storage = {0}, record = {0};
    size_t unfinished = 0, tried = 0;

    vec_for_each (const int32_t, pid, &commands->pids) {
        const struct task *task = tasks_find(tasks, *pid);
        struct comm_record comm = {.pid = *pid, .tid = *pid};
        if (!task || task->exit || !task->comm || task->process->command.size ||
            tried++ >= COMMANDS_PER_ROUND)
            continue;
        /* Under another name it has gone on to a program that the rings have yet to tell of. */
        if (!command_line_read(&comm, &storage) || strcmp(comm.name, task->comm) != 0)
            continue;
        if (comm.command.size == 0) {
            commands->pids.items[unfinished++] = *pid;
            continue;
        }
        trailer.pid = trailer.tid = *pid;
        record.size = 0;
        comm_record_encode(&comm, attr, &trailer, &record);
        consume(context, buffer_span(&record));
    }
    commands->pids.count = unfinished;
    buffer_deinit(&storage);
    buffer_deinit(&record);
}

void new_commands_deinit(struct new_commands *commands)
{
    vec_deinit(&commands->pids);
}
