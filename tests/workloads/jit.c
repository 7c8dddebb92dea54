/* usage: jit WHEN [RECORDING]
 *
 * Makes three loops, runs two through a made caller, and prints the path of its perf-PID.map. WHEN
 * says how that gets the first one's name: `early`, `at-exit`, or after another name, `replaced` or
 * `rewritten`. With RECORDING, it runs the first function until that file has a name for it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SLOT_SIZE = 64, CALLER_SLOT = 3 };

/* The first counts down from a million or so. The second calls its argument. */
#if defined(__x86_64__)
static const unsigned char loop[] = {0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
static const unsigned char caller[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
static const unsigned loop[] = {0x52a00200, 0x71000400, 0x54ffffe1, 0xd65f03c0};
static const unsigned caller[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif

static char *code, path[64];

static void list(const char *mode, size_t slot, const char *name)
{
    FILE *map = fopen(path, mode);
    if (!map)
        abort();
    (void)fprintf(map, "%lx 20 %s\n", (unsigned long)(code + SLOT_SIZE * slot), name);
    (void)fclose(map);
}

static void run(size_t slot)
{
    void (*call)(char *function);

    memcpy((void *)&call, (const void *)&(char *){code + (size_t)SLOT_SIZE * CALLER_SLOT},
           sizeof call);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        call(code + SLOT_SIZE * slot);
}

static int has_a_name(const char *recording)
{
    static char bytes[1 << 22];
    FILE *file = fopen(recording, "r");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;

    if (file)
        (void)fclose(file);
    return memmem(bytes, size, "JS:", 3) != NULL;
}

int main(int count, char **words)
{
    const char *when = words[1];

    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t slot = 0; slot < 3; slot++)
        memcpy(code + SLOT_SIZE * slot, loop, sizeof loop);
    memcpy(code + (size_t)SLOT_SIZE * CALLER_SLOT, caller, sizeof caller);
    __builtin___clear_cache(code, code + 4096);

    unlink(path);
    if (strcmp(when, "at-exit") != 0) {
        list("a", 0, strcmp(when, "early") == 0 ? "JS:first" : "JS:dropped");
        list("a", 2, "JS:never run");
    }
    do
        run(0);
    while (count > 2 && !has_a_name(words[2]));
    if (strcmp(when, "rewritten") == 0)
        list("w", 2, "JS:never run, at some length");
    if (strcmp(when, "early") != 0)
        list("a", 0, "JS:first");
    list("a", 1, "JS:*second a.js:1");
    list("a", CALLER_SLOT, "JS:caller");
    run(1);
    puts(path);
}
