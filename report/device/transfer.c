#include "report/device/transfer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/device_paths.h"
#include "report/host/progress.h"

/* Written out for printf, a piece stays below the 128 KB that Linux allows an argument. */
enum { PIECE_SIZE = 24 << 10, BURST_SIZE = 1 << 20, NUMBER_SIZE = 24 };

static bool send_bytes(struct link *link, struct span bytes)
{
    char size[NUMBER_SIZE];

    snprintf(size, sizeof size, "%zu", bytes.size);
    return link_begin(link, WORD_LIST("receive", size), LINK_TAKES_INPUT) &&
           link_send(link, bytes) && link_end(link) == 0;
}

static bool send_text(struct link *link, struct span bytes)
{
    struct buffer format = {0};

    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] < 0x80 && isalpha(bytes.data[i]))
            buffer_put_u8(&format, bytes.data[i]);
        else
            buffer_format(&format, "\\%03o", bytes.data[i]);
    bool sent = link_call(link, WORD_LIST("append", buffer_text(&format)));
    buffer_deinit(&format);
    return sent;
}

bool transfer_to_device(struct link *link, struct span bytes, const char *path)
{
    bool as_bytes = link_call(link, WORD_LIST("make_way", path)) && link_sends_bytes(link);
    char size[NUMBER_SIZE], *activity = xformat("sending %s", path_last_part(path));
    bool ok = true;

    for (struct span rest = bytes; ok && rest.size;) {
        progress_show(activity, 1 - (double)rest.size / (double)bytes.size);
        ok = as_bytes ? send_bytes(link, text_take(&rest, BURST_SIZE))
                      : send_text(link, text_take(&rest, PIECE_SIZE));
    }
    progress_clear();
    free(activity);
    snprintf(size, sizeof size, "%zu", bytes.size);
    return ok && link_call(link, WORD_LIST("keep", size, path));
}

bool transfer_from_device(struct link *link, const char *path, uint64_t limit, FILE *into)
{
    char most[NUMBER_SIZE];

    snprintf(most, sizeof most, "%" PRIu64, limit);
    if (!link_call(link, WORD_LIST("measure", path, most)))
        return false;
    uint64_t size = strtoull(link_output(link), NULL, 10), received = 0;
    if (!link_begin(link, WORD_LIST("cat", "--", path), 0))
        return false;

    char *activity = xformat("fetching %s", path_last_part(path));
    for (struct span bytes; link_await(link, &bytes);) {
        received += bytes.size;
        if (received > limit) {
            (void)fail("%s on %s has no end; fetching no more", path, link_name(link));
            link_drop(link);
            break;
        }
        fwrite(bytes.data, 1, bytes.size, into);
        progress_show(activity, (double)received / (double)MAX(size, received));
    }
    progress_clear();
    free(activity);
    return link_end(link) == 0;
}
