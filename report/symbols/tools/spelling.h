/* One spelling for a demangled name, whichever tool demangled it: that of GNU's binutils. */
#pragma once

#include "common/buffer.h"

/* `name` itself, or text in `storage`. */
struct span spelling_of(struct span name, struct buffer *storage);
