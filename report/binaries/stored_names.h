/* The symbols that our recorder stored are those of the file that ran, so they can prove a file to
 * be another build where no build id can. */
#pragma once

#include "common/elf.h"
#include "report/input/recording_info.h"

/* A stored name that `elf` does not have at its place, or NULL. */
const char *stored_name_contradicted(const struct recorded_binary *recorded, const struct elf *elf);
