/* What the path of a mapping says about the code in it. */
#pragma once

#include <stdbool.h>

#define SIGNAL_PAGE_PATH "[sigpage]"
#define HELPER_PAGE_PATH "[vectors]"

bool path_is_vdso(const char *path);
/* Memory that no file on a disk backs. Code there is usually a JIT compiler's. */
bool path_is_anonymous(const char *path);
bool path_is_memfd(const char *path);
/* By its name, a package from which libraries are mapped. */
bool path_names_archive(const char *path);
