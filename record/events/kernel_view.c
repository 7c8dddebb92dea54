#include "record/events/kernel_view.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/events/control_page.h"
#include "record/events/kernel.h"
#include "record/records.h"
#include "record/system/machine.h"

/* The ring is new and has one page, so it does not wrap. It also tells of its own mapping. */
static bool find_record(struct control_page *ring, const void *start, struct map_record *view)
{
    const uint8_t *records = (const uint8_t *)ring + machine_page_size();
    uint64_t size = positions_head(&ring->data, 0);

    for (size_t at = 0; at < size; at += header_at(records + at).size) {
        struct record_header header = header_at(records + at);
        struct cursor body = record_body((struct span){records + at, header.size});
        if (header.type == RECORD_MMAP2 && map_record_decode(header, &body, view) &&
            view->start == (uintptr_t)start) {
            view->path = NULL;
            return view->inode != 0;
        }
    }
    return false;
}

static bool watch_mapping(int event, int file, struct map_record *view)
{
    size_t page = machine_page_size();
    void *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring == MAP_FAILED)
        return false;

    void *start = mmap(NULL, page, PROT_READ, MAP_PRIVATE, file, 0);
    bool is_found = start != MAP_FAILED && find_record(ring, start, view);
    if (start != MAP_FAILED)
        munmap(start, page);
    munmap(ring, 2 * page);
    return is_found;
}

bool kernel_view_of_file(const char *way, struct map_record *view)
{
    struct attr attr = {.type = TYPE_SOFTWARE,
                        .config = SOFTWARE_DUMMY,
                        .flags = ATTR_EXCLUDE_KERNEL | ATTR_MMAP_DATA | ATTR_MMAP2};
    int file = open(way, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;

    int event = kernel_open_event(&attr, 0, -1, -1);
    bool is_found = event >= 0 && watch_mapping(event, file, view);
    if (event >= 0)
        close(event);
    close(file);
    return is_found;
}
