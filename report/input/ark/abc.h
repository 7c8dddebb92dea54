/* As much of Ark's bytecode files (.abc) as it takes to name a method. They are read in place: the
 * caller owns the bytes. These functions print nothing. */
#pragma once

#include "common/buffer.h"

struct abc {
    struct span bytes;
    uint32_t checksum; /* As the header states it. */
    uint32_t foreign_offset, foreign_size;
    struct span class_index;
};

/* Offsets in the file. A trace knows a method by the first. */
struct abc_method {
    uint32_t record, class_name, name;
};

typedef void abc_method_visitor(void *context, const struct abc_method *method);

/* False if the bytes are no .abc file, or not all of one. */
bool abc_init(struct abc *abc, struct span bytes);
/* Whether the contents have the stated checksum. */
bool abc_is_intact(const struct abc *abc);
/* Visits the methods that the file defines. False at a malformed class, with its offset. */
bool abc_visit_methods(const struct abc *abc, abc_method_visitor *visit, void *context,
                       uint32_t *bad_offset);
/* Appends such as "Lapp/Worker::run", which is how Ark's own converter spells it. */
void abc_method_name(const struct abc *abc, const struct abc_method *method, struct buffer *out);
