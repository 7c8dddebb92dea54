/* This process and its terminal. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "common/memory.h"
#include "report/host/system.h"

/* A file that is truncated while we have it mapped, as by a build, raises SIGBUS. Zeros take the
 * place of the page, as they would in a damaged file. */
static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;

    (void)context;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* Puts the next part of the heap in huge pages. glibc has a tunable for that, but reads it before
 * main(). */
void host_prepare_for_large_job(void)
{
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
    enum { HUGE_PAGE = 2 << 20, HEAP_SIZE = 16 * HUGE_PAGE };
    static bool is_done;
    char *start = sbrk(0);

    if (is_done)
        return;
    is_done = true;
    mallopt(M_MMAP_THRESHOLD, 2 * HUGE_PAGE);
    mallopt(M_TOP_PAD, HEAP_SIZE);
    void *volatile grown = malloc(HUGE_PAGE / 2);
    madvise(start - (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE),
            (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
    free(grown);
#endif
}

char **host_init(char **argv)
{
    /* Our parent may have left either ignored, and then a tool's status would be lost. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGCHLD, SIG_DFL);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    return argv;
}

const char *host_as_typed(const char *argument)
{
    return argument;
}

char *host_program_path(void)
{
    return host_read_link("/proc/self/exe");
}

const char *host_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *host_user_cache(void)
{
    /* The XDG Base Directory Specification says to ignore a relative path. */
    const char *cache = host_environment("XDG_CACHE_HOME");
    if (cache && cache[0] == '/')
        return xstrdup(cache);
    const char *home = host_environment("HOME");
    return home ? xformat("%s/.cache", home) : NULL;
}

uint64_t host_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

unsigned host_cpu_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

static struct winsize terminal_size(FILE *stream)
{
    /* A serial console does not know its size. */
    static const struct winsize usual = {.ws_row = 24, .ws_col = 80};
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return (struct winsize){0};
    return size.ws_col ? size : usual;
}

unsigned host_terminal_columns(FILE *stream)
{
    return terminal_size(stream).ws_col;
}

unsigned host_terminal_rows(FILE *stream)
{
    return terminal_size(stream).ws_row;
}

bool host_terminal_has_escapes(FILE *stream)
{
    const char *terminal = host_environment("TERM");
    return isatty(fileno(stream)) && terminal && strcmp(terminal, "dumb") != 0;
}
