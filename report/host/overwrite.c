#include "report/host/overwrite.h"

#include <stdatomic.h>

static struct host_file_status planned;
static atomic_bool was_read;

void overwrite_plan(const char *path)
{
    planned = host_status(path, true);
}

bool overwrite_hits(const char *path)
{
    if (planned.kind != HOST_REGULAR)
        return false;

    return host_is_same_file(planned, strcmp(path, "-") == 0 ? host_input_status()
                                                             : host_status(path, true));
}

void overwrite_note_input(const char *path)
{
    if (overwrite_hits(path))
        was_read = true;
}

bool overwrite_hits_input(void)
{
    return was_read;
}
