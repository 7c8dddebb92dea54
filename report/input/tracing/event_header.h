/* EventHeader, a convention on top of user_events: each event carries the names and types of its
 * own fields. Its definition is eventheader.h in Microsoft's LinuxTracepoints. */
#pragma once

#include "report/input/field_writer.h"

bool event_header_is_used_by(const struct tracepoint *tracepoint);
/* What cannot be decoded comes last, in hex, as a field named "undecoded". */
void event_header_decode(const struct field_writer *out, const struct tracepoint *tracepoint,
                         struct span raw);
