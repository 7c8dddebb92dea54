/* A binary's identity: one value, by which `record` names what ran and `report` knows a file.
 *
 * It is the linker's build id. For a file without one it is made from the code, and has the same
 * form, so whatever is keyed by build id serves both. A path is only a hint where to look. */
#pragma once

#include "common/elf.h"

enum identity_kind { IDENTITY_UNSTATED, IDENTITY_BUILD_ID, IDENTITY_CODE };

enum identity_kind identity_kind(const struct build_id *id);
struct build_id identity_of(const struct elf *elf);
/* Whether `elf` is that binary, or a stripped, unstripped or debug-only form of it. */
bool identity_fits(const struct build_id *id, const struct elf *elf);
