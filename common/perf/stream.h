/* The records that open a perf.data in pipe mode. Each function appends to `out`. The layouts are
 * in tools/perf/Documentation/perf.data-file-format.txt of Linux. */
#pragma once

#include "common/perf/sample.h"

enum { EVENT_UPDATE_NAME = 2, CLOCK_DATA_VERSION = 1 };

void stream_put_header(struct buffer *out);
void stream_put_attr(struct buffer *out, const struct attr *attr, uint64_t id);
/* Nothing if there is none. */
void stream_put_tracing_data(struct buffer *out, struct span data);
void stream_put_event_name(struct buffer *out, uint64_t id, const char *name);
/* Nothing if it is too large for a record. */
void stream_put_feature(struct buffer *out, enum feature feature, struct span body);
/* Within the body of a feature. */
void stream_put_string(struct buffer *out, const char *text);
