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
/* The fields that packing adds and that turned out to say nothing, as bits of a sample_type. */
uint64_t body_idle_fields(const struct body *body);
/* Appends one of its records without them. */
void body_put_trimmed(struct record_header header, const uint8_t *rest, uint64_t idle_fields,
                      struct buffer *out);
void body_destroy(struct body *body);
