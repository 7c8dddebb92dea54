#include "report/device/replies.h"

#include <ctype.h>
#include <stdio.h>

#include "common/text.h"

enum { LONGEST_STATUS_LINE = sizeof "255\r\n" - 1 };

void replies_expect(struct replies *replies, const char *mark)
{
    snprintf(replies->mark, sizeof replies->mark, "%s", mark);
}

static void add_text(struct replies *replies, struct span bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (replies->holds_return && byte != '\n')
            buffer_put_u8(&replies->pending, '\r');
        replies->holds_return = byte == '\r';
        if (!replies->holds_return)
            buffer_put_u8(&replies->pending, byte);
    }
}

void replies_add(struct replies *replies, struct span bytes)
{
    struct buffer *pending = &replies->pending;

    if (replies->taken) {
        pending->size -= replies->taken;
        memmove(pending->data, pending->data + replies->taken, pending->size);
        replies->taken = 0;
    }
    if (replies->in_text_mode)
        add_text(replies, bytes);
    else
        buffer_put(pending, bytes.data, bytes.size);
}

/* Where the mark starts, or as much of it as there is room for. */
static size_t find_mark(struct span bytes, struct span mark)
{
    for (struct span rest = bytes;; text_take(&rest, 1)) {
        text_take(&rest, text_find(rest, (char)mark.data[0]));
        if (!rest.size || memcmp(rest.data, mark.data, MIN(mark.size, rest.size)) == 0)
            return bytes.size - rest.size;
    }
}

static enum replies_step take_status(struct replies *replies, struct span rest)
{
    struct span line = text_take(&(struct span){rest.data, rest.size}, LONGEST_STATUS_LINE);
    size_t length = text_find(line, '\n');

    if (length == line.size)
        return length < LONGEST_STATUS_LINE ? REPLIES_NEED_MORE : REPLIES_GARBLED;
    if (!isdigit(line.data[0]))
        return REPLIES_GARBLED;
    replies->status = 0;
    for (size_t i = 0; isdigit(line.data[i]); i++)
        replies->status = 10 * replies->status + (line.data[i] - '0');
    replies->in_text_mode |= line.data[length - 1] == '\r';
    replies->taken += strlen(replies->mark) + length + 1;
    return REPLIES_END;
}

enum replies_step replies_take(struct replies *replies, struct span *output)
{
    struct span rest = buffer_span(&replies->pending);

    text_take(&rest, replies->taken);
    *output = text_take(&rest, find_mark(rest, text_of(replies->mark)));
    replies->taken += output->size;
    if (output->size)
        return REPLIES_OUTPUT;
    return text_take_prefix(&rest, replies->mark) ? take_status(replies, rest) : REPLIES_NEED_MORE;
}

void replies_deinit(struct replies *replies)
{
    buffer_deinit(&replies->pending);
}
