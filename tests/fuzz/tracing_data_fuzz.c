/* The raw data of one event, and behind it tracing data. Each format decodes that event. */
#include "common/memory.h"
#include "report/input/tracing/formats.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct span input)
{
    const uint8_t *magic = memmem(input.data, input.size, "Dtracing", strlen("Dtracing"));
    if (!magic || magic < input.data + 2)
        return;

    size_t raw_size = (size_t)(magic - 2 - input.data), bad_offset = 0;
    struct span data = span_part(input, raw_size, input.size - raw_size);
    struct tracing_formats formats = {0};
    require(tracing_formats_read(&formats, data, &bad_offset) || bad_offset <= data.size);

    /* In a block of its own, so that reading past it shows. */
    uint8_t *raw = memcpy(xmalloc(raw_size), input.data, raw_size);
    vec_for_each (struct tracepoint *, tracepoint, &formats.tracepoints)
        check_tracepoint(*tracepoint, (struct span){raw, raw_size});
    free(raw);
    tracing_formats_deinit(&formats);
}
