/* Standard input for a command on a device. The link's own input carries our calls, so the
 * command's is read ahead, and goes there as a file. */
#pragma once

#include "common/buffer.h"

/* Takes a file, or a pipe that has begun to deliver. One that is silent may only be what a script
 * or a service was started with, and may never end. */
bool input_read_ahead(struct buffer *input);
/* After the run, warns if a pipe has delivered more since, or yet may. */
void input_warn_of_rest(void);
