#include "record/unwind/absent_pages.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/memory.h"
#include "record/system/machine.h"
#include "record/system/maps.h"

enum { KEPT_SIZE_MAX = 1 << 16 };

/* Linux, Documentation/admin-guide/mm/pagemap.rst */
#define PAGE_PRESENT BIT(63)
#define PAGE_EXCLUSIVE BIT(56)

/* A copy that meets a fault may lose a few words before it. */
static uint64_t page_end(uint64_t address)
{
    return ALIGN_UP(address, machine_page_size());
}

static bool pages_have(int32_t tid, uint64_t start, uint64_t end, uint64_t flags)
{
    char *path = xformat("/proc/%d/pagemap", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t page = machine_page_size();
    uint64_t entry;
    bool have = fd >= 0;

    for (uint64_t at = start; have && at < end; at += page)
        have = pread(fd, &entry, sizeof entry, (off_t)(at / page * sizeof entry)) == sizeof entry &&
               (entry & (PAGE_PRESENT | PAGE_EXCLUSIVE)) == flags;
    if (fd >= 0)
        close(fd);
    free(path);
    return have;
}

/* Before Linux 4.2 no page shows as exclusive, not even that of our own stack. */
static bool are_shared(const struct kept_pages *kept)
{
    return pages_have(kept->tid, page_end(kept->start), kept->start + kept->bytes.size,
                      PAGE_PRESENT) &&
           pages_have(getpid(), (uintptr_t)&kept, (uintptr_t)&kept + 1,
                      PAGE_PRESENT | PAGE_EXCLUSIVE);
}

/* The bytes are read before they are seen to be shared, which then holds for that time too. */
static void read_pages(struct absent_pages *pages, struct kept_pages *kept, size_t size)
{
    struct buffer fresh = {0};

    kept->read_in = pages->round;
    kept->is_shared = false;
    kept->is_gone = !maps_copy_memory(kept->tid, kept->start, buffer_extend(&fresh, size), size);
    if (kept->is_gone) {
        buffer_deinit(&fresh);
        return;
    }
    if (size != kept->bytes.size || memcmp(fresh.data, kept->bytes.data, size) != 0)
        kept->same_since = pages->round;
    buffer_deinit(&kept->bytes);
    kept->bytes = fresh;
    kept->is_shared = are_shared(kept);
}

struct kept_pages *absent_pages_find(struct absent_pages *pages, const struct walk_request *request,
                                     const struct walk *walk)
{
    const struct sample *sample = request->sample;
    uint64_t start = walk->sps[0] + sample->user_stack.size;
    struct kept_pages *oldest = pages->kept;

    /* The thread is about to use the page that its sp is in. */
    if (!sample->user_stack.size)
        return NULL;
    for (struct kept_pages *kept = pages->kept; kept < pages->kept + COUNT_OF(pages->kept);
         kept++) {
        if (kept->tid == sample->tid && kept->start == start) {
            if (kept->read_in != pages->round && kept->bytes.size)
                read_pages(pages, kept, kept->bytes.size);
            return kept;
        }
        if (!kept->tid || (oldest->tid && kept->read_in < oldest->read_in))
            oldest = kept;
    }
    buffer_deinit(&oldest->bytes);
    *oldest = (struct kept_pages){.tid = sample->tid, .start = start};
    return oldest;
}

struct span absent_pages_extend(struct absent_pages *pages, struct kept_pages *kept,
                                struct span copy, uint64_t missed)
{
    uint64_t needed = missed - kept->start;

    if (needed >= kept->bytes.size && needed < KEPT_SIZE_MAX && !kept->is_gone)
        read_pages(pages, kept,
                   (size_t)(page_end(MAX(missed, page_end(kept->start)) + 1) - kept->start));
    if (needed >= kept->bytes.size)
        return (struct span){0};
    pages->stack.size = 0;
    buffer_put(&pages->stack, copy.data, copy.size);
    buffer_put(&pages->stack, kept->bytes.data, kept->bytes.size);
    return buffer_span(&pages->stack);
}

bool absent_pages_are_proven(const struct absent_pages *pages, const struct kept_pages *kept,
                             uint64_t missed)
{
    return kept->is_shared || (missed < page_end(kept->start) + machine_page_size() &&
                               kept->same_since < pages->round);
}

void absent_pages_deinit(struct absent_pages *pages)
{
    for (size_t i = 0; i < COUNT_OF(pages->kept); i++)
        buffer_deinit(&pages->kept[i].bytes);
    buffer_deinit(&pages->stack);
}
