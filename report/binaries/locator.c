#include "report/binaries/locator.h"

#include <errno.h>

#include "common/containers/key_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/process/mapping_path.h"
#include "common/text.h"
#include "common/zip.h"
#include "report/binaries/companions.h"
#include "report/binaries/places/places.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

enum {
    FILES = 1 << BINARY_FILE | 1 << BINARY_MODULE,
    KERNEL = 1 << BINARY_KERNEL,
    VDSO = 1 << BINARY_VDSO
};

enum { MOST_DOUBTS_TOLD = 3 };

/* In the order in which they are asked, until nothing is missing. */
static const struct {
    void (*look)(struct search *search);
    unsigned kinds;
} places[] = {
    {look_at_given_vmlinux, KERNEL},
    {look_at_recorded_vdso, VDSO},
    {look_at_recorded_path, FILES},
    {look_in_given_without_id, FILES},
    {look_in_given_by_id, FILES | KERNEL | VDSO},
    {look_in_build_id_trees, FILES | KERNEL | VDSO},
    {look_for_module_by_name, 1 << BINARY_MODULE},
    {look_at_top_of_sysroot, FILES},
    {look_in_store_for_code, FILES | KERNEL},
    {look_on_device, FILES},
    {look_for_debug_files, FILES},
    {look_in_given_by_link, FILES},
    {look_for_usual_vmlinux, KERNEL},
    {look_at_own_vdso, VDSO},
    {look_in_store_for_debug, FILES | KERNEL},
    {look_in_debuginfod, FILES | KERNEL},
    {look_in_given_for_namesakes, FILES},
};

struct locator {
    struct search_shared shared;
    KEY_MAP(struct search) searches; /* By binary. */
};

static bool check_readable(const char *option, const char *path)
{
    if (!path)
        return true;
    enum host_file_kind kind = host_status(path, true).kind;
    if (kind == HOST_DIRECTORY)
        return fail("%s %s is a folder; name a file", option, path);
    /* A pipe is left for its one reader. */
    if (kind == HOST_SPECIAL)
        return true;

    FILE *file = host_open(path, "r");
    if (!file)
        return fail("cannot read %s %s: %s; check the path", option, path, strerror(errno));
    (void)fclose(file);
    return true;
}

static bool check_settings(const struct symbol_settings *settings)
{
    if (settings->sysroot && host_status(settings->sysroot, true).kind != HOST_DIRECTORY)
        return fail("the sysroot %s is not a folder; give --sysroot the one that holds the "
                    "device's /",
                    settings->sysroot);
    vec_for_each (const char *, path, &settings->binaries)
        if (host_status(*path, true).kind != HOST_DIRECTORY && !check_readable("--binaries", *path))
            return false;
    return check_readable("--kallsyms", settings->kallsyms) &&
           check_readable("--vmlinux", settings->vmlinux);
}

struct locator *locator_create(const struct symbol_settings *settings)
{
    if (!check_settings(settings))
        return NULL;

    struct locator *locator = xcalloc(1, sizeof *locator);
    locator->shared.settings = settings;
    return locator;
}

void locator_destroy(struct locator *locator)
{
    if (!locator)
        return;
    vec_for_each (struct search, search, &locator->searches) {
        free(search->path);
        free(search->refusal);
    }
    key_map_deinit(&locator->searches);
    search_shared_deinit(&locator->shared);
    free(locator);
}

bool binary_is_bytecode(const struct binary *binary)
{
    return binary->recording && binary->recording->of_bytecode;
}

/* What is installed on this machine will be found again without the store. */
static void keep_for_later(struct search *search, const struct located_file *file)
{
    struct span path = text_of(file && file->path ? file->path : "");
    bool is_installed =
        !search->root[0] && (text_starts_with(path, "/usr/") || text_starts_with(path, "/lib/"));

    if (path.size && !is_installed)
        store_keep(search, file);
}

static struct search search_for(struct search_shared *shared, const struct binary *binary)
{
    static const char deleted[] = " (deleted)";
    struct span path = text_of(binary->path);
    struct search search = {
        .shared = shared,
        .binary = binary,
        .root = shared->settings->sysroot ? shared->settings->sysroot : "",
        .path = xstrndup(binary->path, path.size - text_ends_with(path, deleted) * strlen(deleted)),
        .id = identity_is_known(&binary->build_id) ? binary->build_id : (struct build_id){0},
    };
    if (!binary->recording || binary_is_bytecode(binary) ||
        identity_kind(&binary->build_id) == IDENTITY_UNKNOWN)
        return search;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i].kinds & 1U << binary->kind && !search_is_complete(&search))
            places[i].look(&search);
    if (search.files.debug && identity_kind(&binary->build_id) == IDENTITY_UNCHECKED)
        diag_print(shared->doubts_told++ < MOST_DOUBTS_TOLD ? DIAG_NOTES : DIAG_DETAILS,
                   "%s cannot be checked against what ran, as record could not identify that",
                   search.files.debug->path);
    if (shared->settings->harvest) {
        keep_for_later(&search, search.files.code);
        if (search.files.debug != search.files.code)
            keep_for_later(&search, search.files.debug);
    }
    return search;
}

static struct search *result_for(struct locator *locator, const struct binary *binary)
{
    return key_map_at(&locator->searches, (uintptr_t)binary, binary->id,
                      search_for(&locator->shared, binary));
}

struct binary_files locator_find(struct locator *locator, const struct binary *binary)
{
    return result_for(locator, binary)->files;
}

void locator_list_companions(struct locator *locator, const struct binary *binary,
                             const struct companion *wanted, file_paths *paths)
{
    companions_list(result_for(locator, binary), wanted, paths);
}

bool locator_confirm(struct locator *locator, const struct binary *binary)
{
    return search_confirm(result_for(locator, binary));
}

bool binary_files_address(struct binary_files files, uint64_t offset, uint64_t *address)
{
    if (files.code)
        return elf_address_of_offset(&files.code->elf, offset, address);
    return files.debug && elf_address_of_original_offset(&files.debug->elf, offset, address);
}

const char *locator_refusal(struct locator *locator, const struct binary *binary)
{
    return result_for(locator, binary)->refusal;
}

struct absence locator_explain(struct locator *locator, const struct binary *binary)
{
    const char *refusal = locator_refusal(locator, binary);
    if (binary->kind == BINARY_KERNEL)
        return (struct absence){refusal ? refusal : "no vmlinux was found",
                                "pass the device's with --vmlinux"};
    if (identity_kind(&binary->build_id) == IDENTITY_UNKNOWN)
        return (struct absence){"its file was gone before record could open it",
                                "if it still runs, record as root; else link it with "
                                "-Wl,--build-id, which Linux reports since 5.12"};
    if (refusal)
        return (struct absence){refusal, "pass the matching file with --binaries"};
    if (binary->kind == BINARY_VDSO)
        return (struct absence){"the recording has no copy of it",
                                "pass the kernel's vdso.so with --binaries"};
    if (binary->kind == BINARY_MODULE)
        return (struct absence){"no file was found", "pass its .ko file with --binaries"};
    if (strstr(binary->path, ZIP_SEPARATOR))
        return (struct absence){"inside an archive",
                                "pass the package, or the library, with --binaries"};
    if (path_names_archive(binary->path))
        return (struct absence){"a library in that package",
                                "copy the package from the device, and pass it with --binaries"};
    if (path_is_memfd(binary->path))
        return (struct absence){"it ran from memory",
                                "pass the file that was loaded there with --binaries"};
    if (locator->shared.settings->sysroot)
        return (struct absence){"not found under the sysroot",
                                "copy from the device, or pass with --binaries"};
    return (struct absence){"not found", "pass the device's files with --sysroot or --binaries"};
}

char *locator_find_plain_file(struct locator *locator, const struct recording_info *recording,
                              const char *path)
{
    struct search_shared *shared = &locator->shared;
    if (!shared->settings->sysroot && !this_machine_made(&shared->machine, recording))
        return NULL;

    char *local = path_in_root(shared->settings->sysroot ? shared->settings->sysroot : "", path);
    if (local && host_status(local, true).kind != HOST_REGULAR) {
        detail("%s is not there", local);
        free(local);
        return NULL;
    }
    return local;
}

char *locator_find_archive(struct locator *locator, const struct recording_info *recording,
                           const char *path)
{
    vec_for_each (const char *, given, &locator->shared.settings->binaries)
        if (strcmp(path_last_part(*given), path_last_part(path)) == 0)
            return xstrdup(*given);
    return locator_find_plain_file(locator, recording, path);
}

bool locator_is_running_kernel(struct locator *locator, const struct binary *kernel)
{
    struct this_machine *machine = &locator->shared.machine;
    if (kernel->build_id.size)
        return this_machine_runs_kernel(machine, &kernel->build_id);
    return this_machine_made(machine, kernel->recording);
}
