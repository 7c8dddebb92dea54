#include "common/perf/stream.h"

#include "common/perf/task_records.h"

enum { STRING_UNIT = 64, LONGEST_EVENT_NAME = 4096 };

void stream_put_header(struct buffer *out)
{
    buffer_put(out, (uint64_t[]){PERF_MAGIC, PIPE_HEADER_SIZE}, PIPE_HEADER_SIZE);
}

void stream_put_attr(struct buffer *out, const struct attr *attr, uint64_t id)
{
    size_t start = record_begin(out, RECORD_HEADER_ATTR, 0);

    buffer_put(out, attr, sizeof *attr);
    buffer_put_u64(out, id);
    record_end(out, start);
}

void stream_put_tracing_data(struct buffer *out, struct span data)
{
    if (!data.size)
        return;
    size_t start = record_begin(out, RECORD_HEADER_TRACING_DATA, 0);
    buffer_put_u32(out, (uint32_t)ALIGN_UP(data.size, 8));
    record_end(out, start);
    buffer_put(out, data.data, data.size);
    buffer_put_zeros(out, ALIGN_UP(data.size, 8) - data.size);
}

void stream_put_event_name(struct buffer *out, uint64_t id, const char *name)
{
    size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);

    buffer_put(out, (uint64_t[]){EVENT_UPDATE_NAME, id}, 16);
    buffer_put(out, name, MIN(strlen(name), LONGEST_EVENT_NAME));
    buffer_put_u8(out, 0);
    record_end(out, start);
}

void stream_put_feature(struct buffer *out, enum feature feature, struct span body)
{
    if (body.size > RECORD_SIZE_MAX - 16)
        return;
    size_t start = record_begin(out, RECORD_HEADER_FEATURE, 0);
    buffer_put_u64(out, feature);
    buffer_put(out, body.data, body.size);
    record_end(out, start);
}

void stream_put_string(struct buffer *out, const char *text)
{
    size_t length = strlen(text), size = ALIGN_UP(length + 1, STRING_UNIT);

    buffer_put_u32(out, (uint32_t)size);
    buffer_put(out, text, length);
    buffer_put_zeros(out, size - length);
}
