#include <string.h>

#include "report/host/system.h"

/* A Linux report meets CRLF too, when it runs objdump.exe under WSL. */
static void drop_carriage_returns(struct buffer *text)
{
    const uint8_t *first = text->size ? memchr(text->data, '\r', text->size) : NULL;
    if (!first)
        return;
    size_t kept = (size_t)(first - text->data);
    for (size_t i = kept; i < text->size; i++)
        if (text->data[i] != '\r' || i + 1 == text->size || text->data[i + 1] != '\n')
            text->data[kept++] = text->data[i];
    text->size = kept;
}

void host_run_tools(struct host_tool *tools, size_t count,
                    void (*finished)(void *context, size_t index), void *context)
{
    struct host_child *children[HOST_MOST_TOOLS];
    size_t tool_of_child[HOST_MOST_TOOLS], running = 0, next = 0;
    size_t cpus = host_cpu_count();

    while (next < count || running > 0) {
        size_t ended;
        if (running == 0 || (next < count && running < MIN(cpus, HOST_MOST_TOOLS))) {
            ended = next++;
            tools[ended].status = -1;
            children[running] = host_child_start(&tools[ended]);
            if (children[running]) {
                tool_of_child[running++] = ended;
                continue;
            }
        } else {
            size_t slot = host_child_wait(children, running--);
            ended = tool_of_child[slot];
            children[slot] = children[running];
            tool_of_child[slot] = tool_of_child[running];
        }
        drop_carriage_returns(&tools[ended].output);
        drop_carriage_returns(&tools[ended].errors);
        if (finished)
            finished(context, ended);
    }
}
