/* The raw data of one event, and behind it tracing data. Each format decodes that event. */
#include "common/memory.h"
#include "report/input/tracing/formats.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct span input)
{
    const uint8_t *magic = memmem(input.data, input.size, "Dtracing", strlen("Dtracing"));
    if (!magic || magic < input.data + 2)
        return;

    size_t raw_size = (size_t)(magic - 2 - input.data);
    struct cursor data = cursor_over(span_part(input, raw_size, input.size - raw_size), false);
    struct tracing_formats formats = {0};
    tracing_formats_read(&formats, &data);

    /* In a block of its own, so that reading past it shows. */
    uint8_t *raw = memcpy(xmalloc(raw_size), input.data, raw_size);
    vec_for_each (struct tracepoint *, tracepoint, &formats.tracepoints)
        check_tracepoint(*tracepoint, (struct span){raw, raw_size});
    free(raw);
    tracing_formats_deinit(&formats);
}
