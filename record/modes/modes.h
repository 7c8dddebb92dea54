/* The things that record can be asked to do. Each returns the exit status. */
#pragma once

#include "record/options.h"

int run_recording(const struct options *options);
int run_counting(const struct options *options);
int run_list(const struct options *options);
int run_check(void);
