/* Preloaded into record, it makes this machine look like a device with other hardware, an older
 * kernel or a failing medium. The environment says how:
 *
 *     FAKE_OPEN_ERROR=N      every perf_event_open fails with that errno
 *     FAKE_OLD_KERNEL=1      attrs that Linux 3.4 does not know are refused
 *     FAKE_NO_PREEMPT_MARK=1 record's trial of the switch records finds no mark, as before 4.17
 *     FAKE_USER_ONLY=1       what could show the kernel is forbidden, as to a user of a new Linux
 *     FAKE_PMU=absent|works  hardware events do not open, or are played by the timer
 *     FAKE_PMU=busy          another profiler has them
 *     FAKE_PMU=cortex-a9     they work, but refuse to leave out the kernel, and all that is newer
 *     FAKE_SILENT_CPU=N      on that CPU they open and never yield a sample
 *     FAKE_BIRTHS=N          N times, when the event with the config FAKE_BIRTH_AT has been opened
 *                            on a thread's first CPU, its process gets SIGUSR1 and starts a thread
 *     FAKE_MEMORY=N          the device has that many bytes
 *     FAKE_SHARE=N           counts say that they ran for only 1/N of the time
 *     FAKE_DROPPED=N         a sampled event says that it lost that many on each CPU
 *     FAKE_SYSFS=FOLDER      stands in for /sys/bus/event_source/devices
 *     FAKE_RING, FAKE_AUX    files whose bytes come through the first CPU's rings
 *     FAKE_RING_LIMIT=N      larger rings cannot be locked
 *     FAKE_FAULT=N           the Nth change to the output fails, with errno FAKE_ERROR or, if that
 *                            is 0, by SIGKILL; so do the FAKE_FAULTS - 1 after it
 *     FAKE_DISK=N            a disk of that size; FAKE_NO_FALLOCATE=1 if it cannot reserve room
 *     FAKE_STALL=FILE        once the output has its name, syncing takes until that file exists
 *     FAKE_STALL_AT=N        instead, writing beyond that offset does
 *     FAKE_LOG=FILE          gets a line for each hardware event and each change to the output
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))
#define DEVICES "/sys/bus/event_source/devices"

enum { FIRST_FAKE_PMU = 100, PAGE = 4096, FDS_MAX = 1024 };

static bool is_event[FDS_MAX];

static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static int refuse(long error)
{
    errno = (int)error;
    return -1;
}

__attribute__((format(printf, 1, 2))) static void log_line(const char *format, ...)
{
    const char *path = getenv("FAKE_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log)
        return;

    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fclose(log);
}

__attribute__((constructor)) static void spare_the_command(void)
{
    unsetenv("LD_PRELOAD");
}

int sysinfo(struct sysinfo *info)
{
    int result = REAL(sysinfo)(info);

    if (getenv("FAKE_MEMORY"))
        info->totalram = (unsigned long)setting("FAKE_MEMORY", 0) / info->mem_unit;
    return result;
}

/* Events. */

static bool is_newer_than_3_4(const struct perf_event_attr *attr)
{
    uint64_t flags;

    memcpy(&flags, &attr->read_format + 1, sizeof flags);
    return flags >> 21 || attr->sample_type >> 12 || attr->read_format >> 4 ||
           (attr->type == PERF_TYPE_SOFTWARE && attr->config >= PERF_COUNT_SW_DUMMY);
}

static bool could_show_kernel(const struct perf_event_attr *attr)
{
    return !attr->exclude_kernel ||
           ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_kernel);
}

static void play_hardware(struct perf_event_attr *attr, long cpu)
{
    bool silent = getenv("FAKE_RING") || cpu == setting("FAKE_SILENT_CPU", -2);

    log_line("open type=%u config=%llu config1=%llu cpu=%ld\n", attr->type, attr->config,
             attr->config1, cpu);
    /* The recorder's test of the PMU asks for nothing but the ip. */
    if (getenv("FAKE_RING") && attr->sample_type == PERF_SAMPLE_IP)
        silent = false;
    attr->type = PERF_TYPE_SOFTWARE;
    attr->config = silent ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
    attr->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
    attr->branch_sample_type = 0;
}

/* 0, or the error. */
static int refusal_of(const char *pmu, const struct perf_event_attr *attr)
{
    if (strcmp(pmu, "absent") == 0)
        return ENOENT;
    if (strcmp(pmu, "busy") == 0)
        return EBUSY;
    if (strcmp(pmu, "cortex-a9") != 0)
        return 0;
    if (attr->exclude_kernel || attr->exclude_user || attr->precise_ip || attr->branch_sample_type)
        return EOPNOTSUPP;
    return attr->use_clockid && attr->clockid == CLOCK_REALTIME ? EINVAL : 0;
}

static nlink_t thread_count(long tid)
{
    char path[PATH_MAX];
    struct stat folder = {0};

    snprintf(path, sizeof path, "/proc/%ld/task", tid);
    stat(path, &folder);
    return folder.st_nlink;
}

static void cause_birth(const struct perf_event_attr *attr, long tid, long cpu)
{
    static long births;

    if (tid <= 0 || cpu > 0 || (long)attr->config != setting("FAKE_BIRTH_AT", -1) ||
        births++ >= setting("FAKE_BIRTHS", 0))
        return;
    nlink_t before = thread_count(tid);
    kill((pid_t)tid, SIGUSR1);
    while (thread_count(tid) == before)
        usleep(1000);
}

static bool last_event_is_health_test;

long syscall(long sysno, ...)
{
    va_list arguments;
    va_start(arguments, sysno);
    void *first = va_arg(arguments, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno != SYS_perf_event_open)
        return REAL(syscall)(sysno, first, rest[0], rest[1], rest[2], rest[3], rest[4]);

    struct perf_event_attr attr;
    memcpy(&attr, first, PERF_ATTR_SIZE_VER7);
    const char *pmu = getenv("FAKE_PMU");
    if (getenv("FAKE_OPEN_ERROR"))
        return refuse(setting("FAKE_OPEN_ERROR", 0));
    if (getenv("FAKE_OLD_KERNEL") && is_newer_than_3_4(&attr))
        return refuse(EINVAL);
    if (getenv("FAKE_USER_ONLY") && could_show_kernel(&attr))
        return refuse(EACCES);
    if (pmu && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE ||
                attr.type == PERF_TYPE_RAW || attr.type >= FIRST_FAKE_PMU)) {
        if (refusal_of(pmu, &attr))
            return refuse(refusal_of(pmu, &attr));
        play_hardware(&attr, rest[1]);
    }
    if (getenv("FAKE_NO_PREEMPT_MARK") && !attr.sample_type)
        attr.context_switch = 0;
    last_event_is_health_test = attr.sample_type == PERF_SAMPLE_IP;
    long fd = REAL(syscall)(sysno, &attr, rest[0], rest[1], rest[2], rest[3]);
    if (fd >= 0 && fd < FDS_MAX)
        is_event[fd] = true;
    cause_birth(&attr, rest[0], rest[1]);
    return fd;
}

int close(int fd)
{
    if (fd >= 0 && fd < FDS_MAX)
        is_event[fd] = false;
    return REAL(close)(fd);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    ssize_t got = REAL(read)(fd, buf, nbytes);

    /* The count, the time enabled and the time running; or the count, the id and the losses. */
    if (got == 24 && fd < FDS_MAX && is_event[fd]) {
        long share = setting("FAKE_SHARE", 1);
        if (share > 1) {
            ((uint64_t *)buf)[0] /= (uint64_t)share;
            ((uint64_t *)buf)[2] /= (uint64_t)share;
        }
        ((uint64_t *)buf)[2] += (uint64_t)setting("FAKE_DROPPED", 0);
    }
    return got;
}

/* Sysfs. */

static const char *redirect(const char *path, char moved[PATH_MAX])
{
    const char *folder = getenv("FAKE_SYSFS");

    if (!folder || strncmp(path, DEVICES, strlen(DEVICES)) != 0)
        return path;
    snprintf(moved, PATH_MAX, "%s%s", folder, path + strlen(DEVICES));
    return moved;
}

/* record creates no file through it, so there is no mode. */
int open64(const char *file, int oflag, ...)
{
    char moved[PATH_MAX];
    return REAL(open64)(redirect(file, moved), oflag);
}

DIR *opendir(const char *name)
{
    char moved[PATH_MAX];
    return REAL(opendir)(redirect(name, moved));
}

/* Rings. */

static struct perf_event_mmap_page *fake_page;
static char *fake_aux;

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    bool is_ring = fd >= 0 && fd < FDS_MAX && is_event[fd] && !last_event_is_health_test;

    if (is_ring && (long)len - PAGE > setting("FAKE_RING_LIMIT", LONG_MAX)) {
        errno = EPERM;
        return MAP_FAILED;
    }
    if (!is_ring || !getenv("FAKE_RING"))
        return REAL(mmap64)(addr, len, prot, flags, fd, offset);

    void *memory = REAL(mmap64)(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!fake_page) {
        fake_page = memory;
        fake_page->data_size = len - PAGE;
        fake_page->cap_user_time_zero = 1;
        fake_page->time_shift = 10;
        fake_page->time_mult = 40960;
        fake_page->time_zero = 5000;
    } else if (offset && !fake_aux) {
        fake_aux = memory;
    }
    return memory;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (request == PERF_EVENT_IOC_SET_OUTPUT && getenv("FAKE_RING"))
        return 0;
    return REAL(ioctl)(fd, request, argument);
}

/* Moves the file's next bytes into the ring, up to `limit`. */
static void feed(const char *name, char *ring, __u64 size, __u64 *head, __u64 limit)
{
    FILE *file = ring && getenv(name) ? fopen(getenv(name), "re") : NULL;
    if (!file)
        return;
    fseek(file, (long)*head, SEEK_SET);
    for (int byte; *head < limit && (byte = getc(file)) != EOF;)
        ring[(*head)++ % size] = (char)byte;
    fclose(file);
}

/* Three quarters of the AUX ring at a time, so that it wraps. */
int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    struct perf_event_mmap_page *page = fds ? fake_page : NULL;

    if (page) {
        feed("FAKE_RING", (char *)page + PAGE, page->data_size, &page->data_head, page->data_size);
        feed("FAKE_AUX", fake_aux, page->aux_size, &page->aux_head,
             page->aux_tail + page->aux_size / 4 * 3);
    }
    return REAL(poll)(fds, nfds, page ? 1 : timeout);
}

/* The output. */

static bool is_published;
static long disk_used;

static bool faults(const char *change, long long offset)
{
    static long count;
    long first = setting("FAKE_FAULT", LONG_MAX);

    log_line("%s %lld\n", change, offset);
    if (++count < first || count - first >= setting("FAKE_FAULTS", 1))
        return false;
    if (setting("FAKE_ERROR", 0) == 0)
        kill(getpid(), SIGKILL);
    errno = (int)setting("FAKE_ERROR", 0);
    return true;
}

static bool takes_room(long end)
{
    if (end > setting("FAKE_DISK", LONG_MAX))
        return false;
    disk_used = end > disk_used ? end : disk_used;
    return true;
}

static void stall(void)
{
    const char *until = getenv("FAKE_STALL");

    while (until && is_published && access(until, F_OK) != 0)
        usleep(10000);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    if (offset > setting("FAKE_STALL_AT", LONG_MAX))
        stall();
    /* A write that fails may have changed the file, though never a part of one sector. */
    if (offset > 0 && getenv("FAKE_FAULT"))
        REAL(pwrite64)(fd, buf, n / 2, offset);
    if (faults("write", offset))
        return -1;
    return takes_room(offset + (long)n) ? REAL(pwrite64)(fd, buf, n, offset) : refuse(ENOSPC);
}

int fallocate64(int fd, int mode, off64_t offset, off64_t len)
{
    (void)fd, (void)mode;
    if (getenv("FAKE_NO_FALLOCATE"))
        return refuse(EOPNOTSUPP);
    return takes_room(offset + len) ? 0 : refuse(ENOSPC);
}

int fstatvfs64(int fildes, struct statvfs64 *buf)
{
    unsigned long size = (unsigned long)setting("FAKE_DISK", LONG_MAX);
    unsigned long left = (size - (unsigned long)disk_used) / PAGE;

    (void)fildes;
    *buf = (struct statvfs64){
        .f_frsize = PAGE, .f_blocks = size / PAGE, .f_bfree = left, .f_bavail = left};
    return 0;
}

/* The real one would only make the tests slow. */
int fdatasync(int fildes)
{
    (void)fildes;
    if (!getenv("FAKE_STALL_AT"))
        stall();
    return faults("sync", 0) ? -1 : 0;
}

int ftruncate64(int fd, off64_t length)
{
    return faults("truncate", length) ? -1 : REAL(ftruncate64)(fd, length);
}

int rename(const char *old, const char *new)
{
    is_published = true;
    return faults("rename", 0) ? -1 : REAL(rename)(old, new);
}
