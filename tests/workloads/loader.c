/* Gets code into its memory in the ways that loaders do. Its arguments are steps, done in order.
 *
 *     open FILE, close     dlopen() a build of spin.c, and dlclose() it
 *     memfd FILE           the same as open, from a copy in a memfd
 *     exec FILE MS         runs a program from a memfd
 *     map FILE FROM AT     maps a library from that offset in an archive; its entry is at AT
 *     move HOW             moves its own hot code to anonymous memory: by `copy`, `slowly` or by
 *                          `mremap`; or puts `other` code there
 *     scatter N            makes and unmakes N mappings of code, each at a new address
 *     churn FILE N         loads and deletes N links to a library, each with a name of its own
 *     run MS               calls the entry for so much CPU time
 *     stop, continue       its parent, which is record
 *     sh COMMAND           runs that
 *     cpu N                moves to the Nth CPU that it may use, or stays if there is none */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

/* A multiple of every page size. */
#define ROOM 65536
#define MOVABLE __attribute__((noinline, section("movable")))
#define CODE (PROT_READ | PROT_EXEC)

typedef unsigned entry_function(unsigned);

MOVABLE static unsigned moved_loop(unsigned x)
{
    for (int i = 0; i < 200000; i++) {
        x = x * 1664525U + 1013904223U;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}

MOVABLE static unsigned moved_entry(unsigned x)
{
    return moved_loop(x) + 1;
}

/* This gives the section pages of its own. */
__asm__(".pushsection movable, \"ax\", %progbits\n.subsection 1\n.balign 65536\n.popsection");

static entry_function *volatile entry = moved_entry;
static void *library;

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static long number(const char *text)
{
    return strtol(text, NULL, 0);
}

static void set_entry(void *address)
{
    entry_function *function;

    require(address && address != MAP_FAILED, "entry");
    memcpy((void *)&function, (void *)&address, sizeof address);
    entry = function;
}

static void open_library(const char *path)
{
    library = dlopen(path, RTLD_NOW);
    require(library, path);
    set_entry(dlsym(library, "entry"));
}

static int copy_to_memfd(const char *path)
{
    int fd = memfd_create("payload", MFD_CLOEXEC);

    require(sendfile(fd, open(path, O_RDONLY | O_CLOEXEC), NULL, 1 << 30) > 0, path);
    return fd;
}

static void move_text(const char *how)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    char *text = (char *)((uintptr_t)moved_entry / ROOM * ROOM);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *copy = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, flags, -1, 0);

    memcpy(copy, text, ROOM);
    if (strcmp(how, "other") == 0)
        memset(copy + ROOM / 2, 0x55, ROOM / 2); /* Behind the functions, which must still run. */
    if (strcmp(how, "mremap") == 0) {
        require(mprotect(copy, ROOM, CODE) == 0, how);
        require(mremap(copy, ROOM, ROOM, MREMAP_MAYMOVE | MREMAP_FIXED, text) == text, how);
    } else {
        bool is_slow = strcmp(how, "slowly") == 0;
        int access = PROT_WRITE | (is_slow ? CODE : PROT_READ);
        require(mmap(text, ROOM, access, flags | MAP_FIXED, -1, 0) == text, how);
        usleep(is_slow ? 300000 : 0);
        memcpy(text, copy, ROOM);
        require(mprotect(text, ROOM, CODE) == 0, how);
    }
    __builtin___clear_cache(text, text + ROOM);
}

static void scatter(size_t count)
{
    size_t page = (size_t)getpagesize();
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *room = mmap(NULL, 2 * count * page, PROT_NONE, flags, -1, 0);

    for (char *at = room; at < room + 2 * count * page; at += 2 * page) {
        require(mmap(at, page, CODE, flags | MAP_FIXED, -1, 0) == at, "scatter");
        munmap(at, page);
    }
}

static void churn(const char *source, long count)
{
    for (long i = 0; i < count; i++) {
        char path[256];
        snprintf(path, sizeof path, "./%0200ld.so", i);
        require(link(source, path) == 0, path);
        void *copy = dlopen(path, RTLD_NOW);
        require(copy && dlclose(copy) == 0 && unlink(path) == 0, path);
    }
}

static void run(long milliseconds)
{
    volatile unsigned sink = 0;

    for (long end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        sink = entry(sink);
}

static void move_to_cpu(long nth)
{
    cpu_set_t allowed, one;

    sched_getaffinity(getppid(), sizeof allowed, &allowed);
    CPU_ZERO(&one);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* Returns how many words the step had. */
static int take_step(char **words)
{
    char path[64];

    if (strcmp(*words, "close") == 0) {
        dlclose(library);
        return 1;
    }
    if (strcmp(*words, "stop") == 0 || strcmp(*words, "continue") == 0) {
        kill(getppid(), **words == 's' ? SIGSTOP : SIGCONT);
        return 1;
    }
    if (strcmp(*words, "map") == 0) {
        char *start = mmap(NULL, (size_t)number(words[3]) + 4096, CODE, MAP_PRIVATE,
                           open(words[1], O_RDONLY | O_CLOEXEC), number(words[2]));
        require(start != MAP_FAILED, words[1]);
        set_entry(start + number(words[3]));
        return 4;
    }
    if (strcmp(*words, "churn") == 0) {
        churn(words[1], number(words[2]));
        return 3;
    }
    if (strcmp(*words, "open") == 0) {
        open_library(words[1]);
    } else if (strcmp(*words, "memfd") == 0) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy_to_memfd(words[1]));
        open_library(path);
    } else if (strcmp(*words, "exec") == 0) {
        require(fexecve(copy_to_memfd(words[1]), words + 1, environ) == 0, words[1]);
    } else if (strcmp(*words, "move") == 0) {
        move_text(words[1]);
    } else if (strcmp(*words, "scatter") == 0) {
        scatter((size_t)number(words[1]));
    } else if (strcmp(*words, "run") == 0) {
        run(number(words[1]));
    } else if (strcmp(*words, "cpu") == 0) {
        move_to_cpu(number(words[1]));
    } else {
        /* NOLINTNEXTLINE(cert-env33-c) */
        require(strcmp(*words, "sh") == 0 && system(words[1]) == 0, words[1]);
    }
    return 2;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc;)
        i += take_step(argv + i);
    return 0;
}
