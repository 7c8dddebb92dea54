#include "record/targets/existing.h"

#include "common/perf/task_records.h"
#include "record/system/files.h"
#include "record/targets/command_line.h"
#include "record/targets/processes.h"

struct describer {
    const struct attr *attr;
    record_consumer *consume;
    void *context;
    bool with_commands;
    struct buffer record;
};

static void pass_on(struct describer *describer)
{
    describer->consume(describer->context, buffer_span(&describer->record));
    describer->record.size = 0;
}

static void describe_thread(struct describer *describer, int32_t pid, int32_t tid)
{
    struct comm_record comm = {.pid = pid, .tid = tid};
    struct buffer storage = {0};
    char *name = NULL;

    if (tid == pid && describer->with_commands)
        command_line_read(&comm, &storage);
    else
        comm.name = name = file_text("/proc/%d/task/%d/comm", pid, tid);
    if (comm.name) {
        comm_record_encode(&comm, describer->attr, &(struct sample){.pid = pid, .tid = tid},
                           &describer->record);
        pass_on(describer);
    }
    buffer_deinit(&storage);
    free(name);
}

static void describe_process(struct describer *describer, int32_t pid)
{
    id_list tids = process_threads(pid);

    vec_for_each (int32_t, tid, &tids)
        describe_thread(describer, pid, *tid);
    vec_deinit(&tids);
}

/* Takes the list over. */
static void describe_processes(struct describer describer, id_list pids)
{
    vec_for_each (int32_t, pid, &pids)
        describe_process(&describer, *pid);
    vec_deinit(&pids);
    buffer_deinit(&describer.record);
}

void existing_bystanders_describe(const struct attr *attr, record_consumer *consume, void *context)
{
    describe_processes((struct describer){attr, consume, context, .with_commands = false},
                       processes_all());
}

void existing_tasks_describe(const struct target *target, const struct attr *attr,
                             record_consumer *consume, void *context)
{
    id_list pids = target->is_system ? processes_all() : (id_list){0};

    if (!target->is_system && !target->is_command)
        vec_for_each (const struct target_thread, thread, &target->threads)
            if (!pids.count || *vec_last(&pids) != thread->pid)
                vec_push(&pids, thread->pid);
    describe_processes((struct describer){attr, consume, context, .with_commands = true}, pids);
}
