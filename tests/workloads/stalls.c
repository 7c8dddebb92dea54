/* Programs with planted stalls. Most print what they measured: a name, then the start and the
 * length of the stall in nanoseconds on CLOCK_MONOTONIC. Threads are named for their parts. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
/* The barrier keeps the last call from becoming a jump, which would take the frame away. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define SEEN __attribute__((noinline))

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static atomic_int stage;
static int channel[2];

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void tell(const char *name, long long start)
{
    printf("%s %lld %lld\n", name, start, now() - start);
    (void)fflush(stdout);
}

SEEN static void nap(long long length)
{
    nanosleep(&(struct timespec){(time_t)(length / (1000 * MS)), (long)(length % (1000 * MS))},
              NULL);
    KEEP_FRAME();
}

SEEN static void spin(long long length)
{
    for (long long end = now() + length; now() < end;)
        for (volatile int i = 0; i < 1000; i++)
            ;
}

static void await_stage(int wanted)
{
    while (stage < wanted)
        nap(MS);
}

/* A priority above 0 is a real-time one, which only a board may be asked for. */
static void become(const char *name, int priority)
{
    prctl(PR_SET_NAME, name);
    if (priority && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}) != 0)
        abort();
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

static void *idler(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;

    become("idler", 0);
    pthread_mutex_lock(&own);
    pthread_cond_wait(&work, &own);
    return unused;
}

SEEN static void read_table(void)
{
    long long before = now();
    stage++;
    pthread_mutex_lock(&table);
    tell("read_table", before);
    pthread_mutex_unlock(&table);
    KEEP_FRAME();
}

/* `lock`: saver sleeps with the mutex that motor needs. */

SEEN static void save_table(void)
{
    pthread_mutex_lock(&table);
    stage = 1;
    await_stage(2);
    nap(118 * MS);
    pthread_mutex_unlock(&table);
    KEEP_FRAME();
}

static void *saver(void *unused)
{
    become("saver", 0);
    save_table();
    return unused;
}

static void lock(void)
{
    start(idler);
    pthread_t other = start(saver);
    become("motor", 0);
    await_stage(1);
    read_table();
    pthread_join(other, NULL);
}

/* `inversion`: hog keeps logger, which has the mutex that motor needs, from running. */

SEEN static void write_log(void)
{
    pthread_mutex_lock(&table);
    stage = 1;
    while (stage < 3)
        spin(MS / 10);
    pthread_mutex_unlock(&table);
    KEEP_FRAME();
}

static void *logger(void *unused)
{
    become("logger", 1);
    write_log();
    return unused;
}

static void *late_hog(void *unused)
{
    become("hog", 2);
    await_stage(2);
    spin(80 * MS);
    stage = 3;
    return unused;
}

static void inversion(void)
{
    become("motor", 3);
    start(late_hog);
    nap(5 * MS);
    pthread_t other = start(logger);
    await_stage(1);
    read_table();
    pthread_join(other, NULL);
}

/* `hog`: audio's timer fires in time, but hog has the CPU. Then hog preempts it. */

static void *hog(void *unused)
{
    become("hog", 2);
    await_stage(1);
    spin(60 * MS);
    await_stage(2);
    spin(25 * MS);
    stage = 3;
    return unused;
}

SEEN static void await_period(void)
{
    long long due = now() + 20 * MS;
    stage = 1;
    nap(20 * MS);
    tell("await_period", due);
}

SEEN static void mix(void)
{
    long long last = now();
    stage = 2;
    for (long long time; (time = now()) - last < 10 * MS;)
        last = time;
    tell("mix", last);
}

static void starvation(void)
{
    become("audio", 1);
    pthread_t other = start(hog);
    nap(5 * MS);
    await_period();
    mix();
    pthread_join(other, NULL);
}

/* `ask FIFO` waits for another process, `answer FIFO`. */

SEEN static void read_answer(const char *path)
{
    FILE *file = fopen(path, "r+");
    long long before = now();
    if (!file || fgetc(file) == EOF)
        abort();
    tell("read_answer", before);
}

SEEN static void write_answer(const char *path)
{
    FILE *file = fopen(path, "w");
    nap(70 * MS);
    if (!file || write(fileno(file), "!", 1) != 1)
        abort();
    KEEP_FRAME();
}

/* `stuck` waits for a mutex until it is killed. */

SEEN static void read_journal(void)
{
    printf("ready %d\n", gettid());
    (void)fflush(stdout);
    pthread_mutex_lock(&journal);
    KEEP_FRAME();
}

static void *reader(void *unused)
{
    become("reader", 0);
    read_journal();
    return unused;
}

static void stuck(void)
{
    pthread_mutex_lock(&journal);
    start(reader);
    nap(600000 * MS);
}

/* `rally COUNT STEPS`: two threads hand a byte to and fro, with STEPS of work between. */

static long rally_steps;

SEEN static void toil(void)
{
    for (volatile long i = 0; i < rally_steps; i++)
        ;
}

static int reply[2];

static void *pong(void *unused)
{
    become("pong", 0);
    for (char byte; read(channel[0], &byte, 1) == 1 && (toil(), write(reply[1], &byte, 1) == 1);)
        ;
    return unused;
}

static void rally(long count)
{
    char byte = 0;

    become("ping", 0);
    if (pipe(channel) != 0 || pipe(reply) != 0)
        abort();
    start(pong);
    long long before = now();
    for (long i = 0; i < count; i++) {
        toil();
        if (write(channel[1], &byte, 1) != 1 || read(reply[0], &byte, 1) != 1)
            abort();
    }
    tell("rally", before);
}

int main(int count, char **words)
{
    const char *scene = count > 1 ? words[1] : "";

    if (strcmp(scene, "lock") == 0)
        lock();
    else if (strcmp(scene, "inversion") == 0)
        inversion();
    else if (strcmp(scene, "hog") == 0)
        starvation();
    else if (strcmp(scene, "ask") == 0 && count == 3)
        become("asker", 0), read_answer(words[2]);
    else if (strcmp(scene, "answer") == 0 && count == 3)
        become("answerer", 0), write_answer(words[2]);
    else if (strcmp(scene, "stuck") == 0)
        stuck();
    else if (strcmp(scene, "rally") == 0 && count == 4)
        rally_steps = strtol(words[3], NULL, 10), rally(strtol(words[2], NULL, 10));
    else
        return 2;
    return 0;
}
