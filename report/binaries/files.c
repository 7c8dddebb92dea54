#include "report/binaries/files.h"

#include "report/host/host.h"

bool located_file_is_untouched(const struct located_file *file)
{
    struct host_file_status status = host_status(file->path, true);
    return status.modified == file->modified && status.size == file->elf.image.size;
}
