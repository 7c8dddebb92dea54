/* Names the methods of one Ark module, from its .abc file under the sysroot. */
#pragma once

#include "common/containers/key_set.h"
#include "report/input/recording_info.h"

struct ark_module {
    const char *path; /* On the device: a file, an archive, or ARCHIVE!/ENTRY. */
    uint32_t checksum;
    struct key_set methods; /* The offsets that the trace has, each paired with 0. */
};

/* Sets `names[i]`, for each of the module's methods that the file defines, to a string that `info`
 * keeps. Warns of any that are left alone. `sysroot` may be NULL. */
void ark_name_methods(const struct ark_module *module, const char *sysroot,
                      struct recording_info *info, const char **names);
