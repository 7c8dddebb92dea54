#include "record/events/preemption.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/events/control_page.h"
#include "record/events/kernel.h"
#include "record/system/threads.h"

enum turn { NOT_YET, THEIRS, OURS };

static void yield_until(_Atomic enum turn *turn, enum turn wanted)
{
    while (*turn != wanted)
        sched_yield();
}

static void *take_turn(void *context)
{
    _Atomic enum turn *turn = context;

    yield_until(turn, THEIRS);
    *turn = OURS;
    return NULL;
}

/* On one CPU, the other thread can take its turn only if this one is switched out while runnable.
 */
static bool get_preempted(void)
{
    _Atomic enum turn turn = NOT_YET;
    cpu_set_t before, only;
    pthread_t other;

    CPU_ZERO(&only);
    CPU_SET((size_t)sched_getcpu(), &only);
    if (sched_getaffinity(0, sizeof before, &before) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return false;
    bool started = thread_start(&other, take_turn, &turn);
    if (started) {
        turn = THEIRS;
        yield_until(&turn, OURS);
        pthread_join(other, NULL);
    }
    sched_setaffinity(0, sizeof before, &before);
    return started;
}

/* The event asks for no fields, so each record is only a header. The ring is never released, and so
 * never wraps. */
static bool holds_mark(struct control_page *page)
{
    const struct record_header *headers = (const void *)((char *)page + machine_page_size());

    for (size_t i = 0; i < positions_head(&page->data, 0) / sizeof *headers; i++)
        if (headers[i].misc & MISC_SWITCH_PREEMPTED)
            return true;
    return false;
}

bool preemption_is_marked(void)
{
    struct attr switches = {.type = TYPE_SOFTWARE,
                            .config = SOFTWARE_DUMMY,
                            .flags = ATTR_CONTEXT_SWITCH | ATTR_EXCLUDE_KERNEL};
    int fd = kernel_open_event(&switches, 0, -1, -1);
    if (fd < 0)
        return true;

    size_t size = 2 * machine_page_size();
    struct control_page *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (page == MAP_FAILED)
        return true;
    bool is_marked = !get_preempted() || holds_mark(page);
    munmap(page, size);
    return is_marked;
}
