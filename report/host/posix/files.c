#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "report/host/overwrite.h"
#include "report/host/system.h"

FILE *host_open(const char *path, const char *mode)
{
    /* fopen would succeed, and only the first read fail. */
    if (host_status(path, true).kind == HOST_DIRECTORY) {
        errno = EISDIR;
        return NULL;
    }
    if (mode[0] == 'r')
        overwrite_note_input(path);
    return fopen(path, mode[0] == 'w' ? "we" : "re");
}

/* Not through tmpfile, which ignores TMPDIR: a recording may be larger than /tmp. */
char *host_create_temporary(void)
{
    const char *folder = host_environment("TMPDIR");
    char *path = xformat("%s/thumbprof-XXXXXX", folder ? folder : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor < 0) {
        free(path);
        return NULL;
    }
    close(descriptor);
    return path;
}

FILE *host_open_temporary(void)
{
    char *path = host_create_temporary();
    if (!path)
        return NULL;
    FILE *file = fopen(path, "r+e");
    host_remove(path);
    free(path);
    return file;
}

void host_make_private(FILE *file)
{
    fchmod(fileno(file), S_IRUSR | S_IWUSR);
}

void host_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

void host_remove(const char *path)
{
    unlink(path);
}

bool host_rename(const char *path, const char *new_path)
{
    return rename(path, new_path) == 0;
}

static bool regular_file_size(int descriptor, uint64_t *size)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        return false;
    }
    *size = (uint64_t)status.st_size;
    return true;
}

bool host_file_size(FILE *file, uint64_t *size)
{
    return regular_file_size(fileno(file), size);
}

bool host_seek(FILE *file, uint64_t offset)
{
    /* fseeko may move within its buffer or read ahead, which host_read would not see. The flush
     * puts the descriptor where the stream is. */
    return fseeko(file, (off_t)offset, SEEK_SET) == 0 && fflush(file) == 0 &&
           lseek(fileno(file), (off_t)offset, SEEK_SET) >= 0;
}

ptrdiff_t host_read(FILE *file, void *bytes, size_t size)
{
    ssize_t count;
    do
        count = read(fileno(file), bytes, size);
    while (count < 0 && errno == EINTR);
    return count;
}

ptrdiff_t host_read_at(FILE *file, uint64_t offset, void *bytes, size_t size)
{
    ssize_t count;
    do
        count = pread(fileno(file), bytes, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    return count;
}

bool host_is_pipe(FILE *file)
{
    struct stat status;
    return fstat(fileno(file), &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool host_wait_readable(FILE *file, unsigned milliseconds)
{
    return poll(&(struct pollfd){.fd = fileno(file), .events = POLLIN}, 1, (int)milliseconds) > 0;
}

int host_write_error(void)
{
    return errno;
}

static bool map_descriptor(int descriptor, struct span *bytes)
{
    uint64_t size;
    if (!regular_file_size(descriptor, &size))
        return false;
    if (size != (size_t)size) {
        errno = EFBIG;
        return false;
    }
    /* Nothing cannot be mapped. */
    const void *data = size ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0) : "";
    if (data == MAP_FAILED)
        return false;
    *bytes = (struct span){data, (size_t)size};
    return true;
}

bool host_map(const char *path, struct span *bytes)
{
    /* A recording may name a FIFO, and opening that would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return false;
    overwrite_note_input(path);
    bool mapped = map_descriptor(descriptor, bytes);
    close(descriptor);
    return mapped;
}

void host_unmap(struct span bytes)
{
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}
