/* script's two forms of a sample. Set `out` and `profile`, and zero the rest. */
#pragma once

#include "report/views/script/held_sample.h"

struct printer {
    struct output *out;
    const struct profile *profile;

    /* Each frame is formatted once, and then only copied. */
    VEC(struct span) frame_texts;
    struct arena storage;
    struct buffer scratch;
};

/* In the layout of `perf script`, so that its consumers can read it. */
void printer_write_text(struct printer *printer, const struct held_sample *sample);
/* One line. */
void printer_write_json(struct printer *printer, const struct held_sample *sample);
