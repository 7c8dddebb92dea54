/* What a packed recording says before its samples: the events, the device, and the names. */
#pragma once

#include "report/symbols/namer.h"

/* The attr that an event has there. Events have the ids 1, 2 and so on. */
struct attr packed_attr(const struct recorded_event *event);

void preamble_put_header(const struct recording_info *info, uint64_t idle_fields,
                         struct buffer *out);
/* For the first `count` frames, which have been given their functions, lines and inlined frames. */
void preamble_put_places(const struct profile *profile, const struct namer *namer, size_t count,
                         struct buffer *out);
