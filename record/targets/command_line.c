#include "record/targets/command_line.h"

#include "record/system/files.h"
#include "record/system/maps.h"
#include "record/targets/processes.h"

enum { PATH_SIZE_MAX = 1024, ARGUMENTS_SIZE_MAX = 2048 };

/* The kernel leaves the path that it was given behind the environment. For a script that is the
 * script's, where /proc/PID/exe has the interpreter. */
static void put_program(int32_t pid, uint64_t environment_end, struct buffer *out)
{
    char path[PATH_SIZE_MAX];
    size_t size = maps_read_memory(pid, environment_end, path, sizeof path);

    buffer_put_string(out, memchr(path, '\0', size) ? path : "");
}

bool command_line_read(struct comm_record *comm, struct buffer *storage)
{
    struct thread_status status;
    struct buffer arguments = {0};

    if (!thread_read_status(comm->pid, &status))
        return false;
    storage->size = 0;
    buffer_put_string(storage, status.name);
    size_t command_at = storage->size;

    if (file_read(&arguments, "/proc/%d/cmdline", comm->pid) && arguments.size) {
        put_program(comm->pid, status.environment_end, storage);
        buffer_put(storage, arguments.data, MIN(arguments.size, ARGUMENTS_SIZE_MAX));
        if (storage->data[storage->size - 1])
            buffer_put_u8(storage, 0);
    }
    buffer_deinit(&arguments);
    comm->name = (const char *)storage->data;
    comm->parent_pid = status.parent_pid;
    comm->command = (struct span){storage->data + command_at, storage->size - command_at};
    return true;
}
