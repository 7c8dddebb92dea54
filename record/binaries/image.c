#include "record/binaries/image.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/system/clock.h"
#include "record/system/machine.h"

/* Files are stamped by a clock that moves once a jiffy, and FAT and JFFS2 keep only seconds. */
#define STAMP_LAG (10 * MILLISECOND)
#define COARSE_STAMP_UNIT (2 * SECOND)

bool stamp_may_follow(struct timespec stamp, uint64_t time)
{
    return time_of(stamp) <= clock_read(CLOCK_REALTIME) &&
           time_of(stamp) + (stamp.tv_nsec ? 0 : COARSE_STAMP_UNIT) > time;
}

bool stamp_is_settled(struct timespec stamp)
{
    return !stamp_may_follow(stamp, clock_read(CLOCK_REALTIME) - STAMP_LAG);
}

/* Copying over a program that has ended truncates the file, and reading our mapping of it then
 * raises SIGBUS. Zeros take the place of the page, as they would in a damaged file. */
static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    size_t page = machine_page_size();
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;

    (void)context;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void survive_truncation(void)
{
    static bool is_armed;

    if (!is_armed)
        sigaction(SIGBUS,
                  &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO},
                  NULL);
    is_armed = true;
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           time_of(a->st_mtim) == time_of(b->st_mtim) && time_of(a->st_ctim) == time_of(b->st_ctim);
}

static bool fd_leads_to(int fd, const struct stat *file)
{
    struct stat now;
    return fstat(fd, &now) == 0 && is_same_version(&now, file);
}

bool image_open(struct image *image, const char *way, const struct stat *file)
{
    size_t size = (size_t)MIN((uint64_t)file->st_size, SIZE_MAX);
    bool is_settled = stamp_is_settled(file->st_ctim);
    /* By now the way may lead to a FIFO. */
    int fd = open(way, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;

    void *pages =
        fd_leads_to(fd, file) ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (pages == MAP_FAILED) {
        close(fd);
        return false;
    }
    survive_truncation();
    *image = (struct image){{pages, size}, {pages, size}, fd, *file, is_settled};
    return true;
}

uint8_t *image_allocate(struct image *image, size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    *image = (struct image){.bytes = {pages, size}, .pages = {pages, size}, .fd = -1};
    return pages;
}

void image_deinit(struct image *image)
{
    if (image->pages.size)
        munmap((void *)image->pages.data, image->pages.size);
    if (image->fd >= 0)
        close(image->fd);
    *image = (struct image){.fd = -1};
}

/* A 32-bit record has no room for a large archive once for each of its libraries. */
void image_narrow(struct image *image, struct span part)
{
    uint8_t *pages = (uint8_t *)image->pages.data;
    size_t page = machine_page_size(), offset = (size_t)(part.data - pages);
    size_t start = offset / page * page,
           end = MIN(ALIGN_UP(offset + part.size, page), image->pages.size);

    if (start)
        munmap(pages, start);
    if (end < image->pages.size)
        munmap(pages + end, image->pages.size - end);
    image->pages = (struct span){pages + start, end - start};
    image->bytes = part;
}

void image_detach(struct image *image)
{
    struct image copy;
    uint8_t *bytes = image_allocate(&copy, image->bytes.size);
    if (!bytes)
        return;

    memcpy(bytes, image->bytes.data, image->bytes.size);
    copy.file = image->file;
    copy.was_settled = image->was_settled;
    if (fd_leads_to(image->fd, &image->file)) {
        image_deinit(image);
        *image = copy;
    } else {
        image_deinit(&copy);
    }
}

bool image_is_of(const struct image *image, const struct stat *file)
{
    return image->was_settled && is_same_version(&image->file, file);
}

bool image_is_unchanged(const struct image *image)
{
    return image->fd < 0 || (image->was_settled && fd_leads_to(image->fd, &image->file));
}

bool image_holds_deleted_file(const struct image *image)
{
    struct stat now;
    return image->fd >= 0 && fstat(image->fd, &now) == 0 && now.st_nlink == 0;
}
