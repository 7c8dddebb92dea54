/* What tools and peers share. */
#pragma once

#include <sys/types.h>

/* write(2), but a reader that has gone gives EPIPE and no signal. */
ssize_t write_quietly(int descriptor, const void *bytes, size_t size);
