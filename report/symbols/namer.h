/* Gives a profile's frames their functions and source lines. */
#pragma once

#include "report/binaries/locator.h"
#include "report/profile/profile.h"

/* The arguments outlive the namer. */
NEVER_NULL struct namer *namer_create(struct profile *profile, struct locator *locator,
                                      const struct symbol_settings *settings);
void namer_destroy(struct namer *namer);

/* Recordings that are merged share their binaries, but each stores only the symbols that it hit.
 * Add each one before naming its frames. It outlives the naming. */
void namer_add_recording(struct namer *namer, const struct recording_info *recording);

/* Starts reading, in the background, the symbols that the frames so far will need. It costs next to
 * nothing when there are no new frames. */
void namer_look_ahead(struct namer *namer);

/* Sets `function` and `address` in each frame that has no function yet. It may be called again as
 * the profile grows, and reads each binary's symbols once. For kernel and JIT code that has no ELF
 * file, the addresses are those of run time. Even on failure, each frame gets a function. */
bool namer_name_frames(struct namer *namer);

/* After naming: sets `file`, `line` and, if asked, `inlined`, in the frames that it has not seen,
 * with one addr2line run per binary. Without `inlined`, a line is the innermost function's. */
bool namer_find_lines(struct namer *namer, bool inlined);

/* A place that is no frame, such as the target of a call. */
struct named_place {
    uint32_t binary; /* One whose frames have been named. */
    uint64_t location;
    const char *name; /* Set to its function's, which the profile keeps, or to NULL. */
    uint64_t offset;  /* Set to how far into that function it lies. */
};

void namer_name_places(struct namer *namer, struct named_place *places, size_t count);

/* What a binary's frames were named from: now, or else when its recording was packed. */
enum name_origin namer_origin(const struct namer *namer, uint32_t binary);
/* One line on the binaries whose names are missing: their share of the profile's samples, why, and
 * what mends it. NULL if none are. The caller frees it. */
char *namer_describe_missing(const struct namer *namer);
