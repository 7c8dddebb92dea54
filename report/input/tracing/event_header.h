/* EventHeader, a convention on top of user_events: each event carries the names and types of its
 * own fields. Its definition is eventheader.h in Microsoft's LinuxTracepoints. */
#pragma once

#include "report/input/tracing/emitter.h"

bool event_header_is_used_by(const struct tracepoint *tracepoint);
/* What cannot be decoded comes last, in hex, as a field named "undecoded". */
void event_header_decode(struct emitter *emitter, const struct tracepoint *tracepoint,
                         struct span raw);
