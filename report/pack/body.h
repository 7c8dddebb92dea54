/* Turns a recording's entries into the records of a packed one, with each stack unwound. Its frames
 * go into the profile, to be named. */
#pragma once

#include "report/replay/stack_builder.h"

/* The arguments outlive it. */
NEVER_NULL struct body *body_create(struct profile *profile, struct locator *locator,
                                    struct host_unwinder *unwinder,
                                    const struct recording_info *info);
void body_put_entry(struct body *body, const struct entry *entry, struct buffer *out);
/* Once the recording has ended. */
void body_put_end(struct body *body, struct buffer *out);
void body_destroy(struct body *body);
