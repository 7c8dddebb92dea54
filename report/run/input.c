#include "report/run/input.h"

#include <errno.h>
#include <string.h>

#include "common/diag.h"
#include "report/host/peer.h"

enum { READ_SIZE = 64 << 10, MOST_MEGABYTES = 256, LONGEST_PAUSE_MILLISECONDS = 3000 };

bool input_read_ahead(struct buffer *input)
{
    unsigned stops = host_stop_count();
    uint64_t size;

    if (!host_file_size(stdin, &size) && !host_is_pipe(stdin))
        return true;
    while (host_wait_readable(stdin, input->size ? LONGEST_PAUSE_MILLISECONDS : 0)) {
        uint8_t bytes[READ_SIZE];
        ptrdiff_t count = host_read(stdin, bytes, sizeof bytes);
        if (count < 0)
            return fail("cannot read standard input: %s", strerror(errno));
        if (count == 0 || host_stop_count() != stops)
            break;
        buffer_put(input, bytes, (size_t)count);
        if (input->size > MOST_MEGABYTES << 20)
            return fail("standard input has over %d MB, and would have to be stored on the device; "
                        "make it there, with sh -c '... | COMMAND'",
                        MOST_MEGABYTES);
    }
    return host_stop_count() == stops || fail("interrupted while reading standard input");
}

void input_warn_of_rest(void)
{
    uint8_t byte;

    if (!host_is_pipe(stdin))
        return;
    if (!host_wait_readable(stdin, 0))
        note("standard input has not ended, and the command got none of what is still to come");
    else if (host_read(stdin, &byte, 1) > 0)
        warn("some of standard input came too late for the command; save it, and redirect it from "
             "that file");
}
