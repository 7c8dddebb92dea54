#include "record/caveats.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/containers/blob_set.h"
#include "common/diag.h"
#include "common/perf/extension.h"
#include "common/perf/task_records.h"

enum { TEXT_SIZE = 512 };

static struct blob_set given;
static uint32_t stored;

void caveat(const char *format, ...)
{
    size_t known = given.blobs.count;
    char text[TEXT_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (known < CAVEATS_MAX && blob_set_intern_text(&given, text) == known)
        warn("%s", text);
}

void caveats_store(struct buffer *out)
{
    for (; stored < given.blobs.count; stored++) {
        size_t start = extension_begin(out, EXTENSION_CAVEAT);
        buffer_put_string(out, blob_set_text(&given, stored));
        record_end(out, start);
    }
}
