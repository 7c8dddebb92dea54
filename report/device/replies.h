/* Splits what a device prints into the outputs of its calls. Each ends with the mark that was
 * expected, a status and a line end. Zeroed storage is ready for replies_expect(). */
#pragma once

#include "common/buffer.h"

struct replies {
    struct buffer pending;
    size_t taken; /* Of `pending`. */
    char mark[48];
    int status; /* Of the last reply. */

    /* adb on Windows writes CR LF for each LF. The first reply shows it, and it can be undone. */
    bool in_text_mode, holds_return;
};

enum replies_step { REPLIES_NEED_MORE, REPLIES_OUTPUT, REPLIES_END, REPLIES_GARBLED };

void replies_expect(struct replies *replies, const char *mark);
void replies_add(struct replies *replies, struct span bytes);
/* `output` lasts until more is added. What may be the start of the mark is held back. */
enum replies_step replies_take(struct replies *replies, struct span *output);
void replies_deinit(struct replies *replies);
