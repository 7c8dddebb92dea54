/* Finds, on this machine, the files that stand for a recorded binary. A file with another build id
 * is never used, and this machine's own files stand in only for a recording that was made here or
 * where the build id proves them the same. */
#pragma once

#include "report/binaries/files.h"

/* NULL if a setting names something that cannot be read. `settings` outlives the locator. */
struct locator *locator_create(const struct symbol_settings *settings);
void locator_destroy(struct locator *locator);

/* Searches once for each binary. The files stay mapped while the locator lives. */
struct binary_files locator_find(struct locator *locator, const struct binary *binary);

/* Appends the files that may be a companion of the binary, for the caller to check and to free. */
void locator_list_companions(struct locator *locator, const struct binary *binary,
                             const struct companion *wanted, file_paths *paths);

/* After the tools have read them: false, and from then on it has none, if a file has changed
 * meanwhile, or if names that the recording stored later prove it another build. */
bool locator_confirm(struct locator *locator, const struct binary *binary);

/* The ELF virtual address of a file offset, also where there is only a debug file. */
bool binary_files_address(struct binary_files files, uint64_t offset, uint64_t *address);

/* An Ark module: no ELF file stands for it, and its names come with the trace. */
bool binary_is_bytecode(const struct binary *binary);

/* Why there are no files for a binary, and what mends that. The texts are the locator's. */
struct absence {
    const char *reason, *remedy;
};

struct absence locator_explain(struct locator *locator, const struct binary *binary);

/* Why a file that had the binary's name was not used, or NULL. */
const char *locator_refusal(struct locator *locator, const struct binary *binary);

/* The readable file that stands for a path on the recorded machine, for files that have no build
 * id to check. NULL if there is none. The caller frees it. */
char *locator_find_plain_file(struct locator *locator, const struct recording_info *recording,
                              const char *path);
/* The same for a package, which may also be given with --binaries. */
char *locator_find_archive(struct locator *locator, const struct recording_info *recording,
                           const char *path);
/* Whether this machine is running the kernel that `kernel` was recorded under. */
bool locator_is_running_kernel(struct locator *locator, const struct binary *kernel);
