#include "report/input/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "common/memory.h"
#include "report/host/host.h"

bool recording_fail_to_read(struct recording *recording)
{
    const char *problem = source_problem(recording->source);

    return recording_fail(recording, "cannot read %s at offset %" PRIu64 ": %s",
                          recording->info.path, source_offset(recording->source),
                          problem ? problem : "it changed meanwhile");
}

void recording_add_part(struct recording *recording, FILE *file, struct source *source)
{
    vec_push(&recording->parts, (struct part){file, source});
    recording->source = source;
}

bool recording_open_part(struct recording *recording, const char *path)
{
    FILE *file = host_open(path, "r");

    if (!file)
        return recording_fail(recording, "cannot open %s: %s; %s", path, strerror(errno),
                              errno == EACCES
                                  ? "a recording is private to who made it, so chown or chmod it"
                                  : "name a recording, or make one with record");
    recording_add_part(recording, file, source_of_file(file));
    return true;
}

bool recording_open_next_part(struct recording *recording)
{
    if (!recording->path)
        return false;

    char *path = xformat("%s.%zu", recording->path, recording->parts.count - 1);
    bool opened =
        host_status(path, true).kind == HOST_REGULAR && recording_open_part(recording, path);
    free(path);
    return opened;
}
