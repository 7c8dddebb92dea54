/* The closing note on names that could not be had. Private to report/symbols. */
#pragma once

#include "report/symbols/name_library.h"

/* As namer_describe_missing() describes. */
char *missing_names_describe(const struct name_library *library);
