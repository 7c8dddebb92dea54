/* The closing note on names that could not be had. Private to report/symbols. */
#pragma once

#include "report/symbols/name_library.h"

/* As namer_origin() describes. */
enum name_origin missing_names_origin(const struct name_sources *sources);
/* As namer_describe_missing() describes. */
char *missing_names_describe(const struct name_library *library);
