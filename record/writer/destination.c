#include "record/writer/destination.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/diag.h"
#include "common/memory.h"

enum { LINKS_MAX = 40 };

bool destination_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool destination_is_stream(const char *path)
{
    struct stat file;
    return destination_is_stdout(path) || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

/* With its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A link to a card or a share is there to be written through, not replaced. */
static char *follow_links(const char *path)
{
    char *current = xstrdup(path), target[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < LINKS_MAX && (length = readlink(current, target, sizeof target)) > 0; i++) {
        char *next = xformat("%.*s%.*s", target[0] == '/' ? 0 : folder_length(current), current,
                             (int)length, target);
        free(current);
        current = next;
    }
    return current;
}

char *destination_unused_suffix(const char *path, bool may_be_old)
{
    char *real_path = follow_links(path), *stem = xformat("%s.", real_path);
    int folder = folder_length(stem);
    size_t length = strlen(stem + folder);
    char *folder_path = xformat("%.*s.", folder, stem);
    DIR *directory = opendir(folder_path);
    unsigned long long highest = 0;

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (strncmp(entry->d_name, stem + folder, length) != 0)
            continue;
        const char *suffix = entry->d_name + length;
        may_be_old &= strcmp(suffix, "old") != 0;
        if (suffix[strspn(suffix, "0123456789")] == '\0')
            highest = MAX(highest, strtoull(suffix, NULL, 10));
    }
    if (directory)
        closedir(directory);
    free(folder_path);
    free(stem);
    free(real_path);
    return may_be_old ? xstrdup(".old") : xformat(".%llu", highest + 1);
}

static bool open_stream(struct destination *destination, const char *path)
{
    bool is_stdout = destination_is_stdout(path);

    destination->is_stream = true;
    destination->name = is_stdout ? "standard output" : path;
    destination->fd = is_stdout ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (destination->fd < 0)
        return fail("cannot write to %s: %s; give another file with -o", destination->name,
                    strerror(errno));
    if (is_stdout && isatty(destination->fd)) {
        close(destination->fd);
        return fail("standard output is a terminal, which would garble the recording; pipe it into "
                    "`report -`, and run ssh without -t");
    }
    return true;
}

bool destination_open(struct destination *destination, const char *path)
{
    *destination = (struct destination){.name = path};
    if (destination_is_stream(path))
        return open_stream(destination, path);

    char *real_path = follow_links(path);
    char *temporary_path = xformat("%.*s.record-XXXXXX", folder_length(real_path), real_path);
    destination->fd = mkostemp(temporary_path, O_CLOEXEC); /* Its mode is 0600. */
    if (destination->fd < 0) {
        diag_print(DIAG_ERRORS,
                   "cannot create %s: %s; give a file in a writable folder with -o, "
                   "or stream with -o -",
                   path, strerror(errno));
        free(real_path);
        free(temporary_path);
        return false;
    }
    destination->path = real_path;
    destination->temporary_path = temporary_path;
    return true;
}

bool destination_check(const char *path)
{
    struct destination trial;
    struct stat file;

    /* Closing a FIFO would tell its reader that all is over. */
    if (stat(path, &file) == 0 && S_ISFIFO(file.st_mode))
        return true;
    if (!destination_open(&trial, path))
        return false;
    destination_close(&trial);
    return true;
}

/* A new name survives a power cut only once its folder is on the medium. */
static void sync_folder(const char *path)
{
    char *folder = xformat("%.*s.", folder_length(path), path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(folder);
}

bool destination_publish(struct destination *destination, const char *suffix)
{
    if (!destination->temporary_path)
        return true;

    const char *path = destination->path;
    char *kept = xformat("%s%s", path, suffix);
    struct stat file;
    bool keeps = lstat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
    bool ok = !keeps || rename(path, kept) == 0 ||
              fail("cannot keep the earlier %s as %s: %s; give another file with -o", path, kept,
                   strerror(errno));
    if (ok && rename(destination->temporary_path, path) != 0) {
        ok = fail("cannot create %s: %s; give another file with -o", path, strerror(errno));
        if (keeps)
            rename(kept, path);
    }
    free(kept);
    if (ok) {
        free(destination->temporary_path);
        destination->temporary_path = NULL;
        sync_folder(path);
    }
    return ok;
}

int destination_close(struct destination *destination)
{
    int error = close(destination->fd) == 0 ? 0 : errno;

    if (destination->temporary_path)
        unlink(destination->temporary_path);
    free(destination->temporary_path);
    free(destination->path);
    return error;
}

int destination_reserve(const struct destination *destination, uint64_t offset, uint64_t size)
{
    struct rlimit limit;
    struct statvfs disk;

    if (destination->is_stream)
        return 0;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
        return EFBIG;
    if (fallocate(destination->fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size) == 0)
        return 0;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return errno;

    /* UBIFS and JFFS2 cannot set room aside, so there we only look. */
    if (fstatvfs(destination->fd, &disk) != 0 || disk.f_blocks == 0)
        return 0;
    uint64_t blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
    return blocks * disk.f_frsize < size + disk.f_frsize ? ENOSPC : 0;
}

int destination_write(const struct destination *destination, uint64_t offset, struct span bytes)
{
    int fd = destination->fd;

    for (size_t done = 0; done < bytes.size;) {
        const uint8_t *rest = bytes.data + done;
        ssize_t written = destination->is_stream
                              ? write(fd, rest, bytes.size - done)
                              : pwrite(fd, rest, bytes.size - done, (off_t)(offset + done));
        if (written > 0)
            done += (size_t)written;
        else if (written == 0)
            return ENOSPC;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int destination_truncate(const struct destination *destination, uint64_t size)
{
    return ftruncate(destination->fd, (off_t)size) == 0 ? 0 : errno;
}

int destination_sync(const struct destination *destination)
{
    /* EINVAL: this file system has no such thing. */
    return fdatasync(destination->fd) == 0 || errno == EINVAL ? 0 : errno;
}
