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

    /* Some file systems give every file the same number, so the rest is compared too. */
    struct host_file_status status =
        strcmp(path, "-") == 0 ? host_input_status() : host_status(path, true);
    return status.kind == HOST_REGULAR && status.size == planned.size &&
           status.modified == planned.modified && status.volume == planned.volume &&
           status.number == planned.number;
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
