#include "report/binaries/locator.h"

#include <errno.h>

#include "common/containers/key_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "report/binaries/elf_traits.h"
#include "report/binaries/search.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

struct locator {
    struct search_places places;
    struct key_set binaries;
    VEC(struct search_result) results; /* Beside the binaries. */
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
    locator->places.settings = settings;
    return locator;
}

void locator_destroy(struct locator *locator)
{
    if (!locator)
        return;
    vec_for_each (struct search_result, result, &locator->results)
        free(result->refusal);
    vec_deinit(&locator->results);
    key_set_deinit(&locator->binaries);
    search_places_deinit(&locator->places);
    free(locator);
}

bool binary_is_bytecode(const struct binary *binary)
{
    const char *format = binary->recording ? binary->recording->format : NULL;
    return format && strcmp(format, "ark") == 0;
}

static const struct search_result *result_for(struct locator *locator, const struct binary *binary)
{
    uint32_t id = key_set_intern(&locator->binaries, (uintptr_t)binary, binary->id);
    if (id == locator->results.count)
        vec_push(&locator->results, binary_is_bytecode(binary)
                                        ? (struct search_result){0}
                                        : search_for_binary(&locator->places, binary));
    return &locator->results.items[id];
}

struct binary_files locator_find(struct locator *locator, const struct binary *binary)
{
    return result_for(locator, binary)->files;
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
    if (refusal)
        return (struct absence){refusal, "pass the matching file with --binaries"};
    if (binary->kind == BINARY_VDSO)
        return (struct absence){"the recording has no copy of it",
                                "pass the kernel's vdso.so with --binaries"};
    if (binary->kind == BINARY_MODULE)
        return (struct absence){"no file was found", "pass its .ko file with --binaries"};
    if (strstr(binary->path, "!/"))
        return (struct absence){"inside an archive", "unpack it and pass that with --binaries"};
    if (locator->places.settings->sysroot)
        return (struct absence){"not found under the sysroot",
                                "copy from the device, or pass with --binaries"};
    return (struct absence){"not found", "pass the device's files with --sysroot or --binaries"};
}

char *locator_find_plain_file(struct locator *locator, const struct recording_info *recording,
                              const char *path)
{
    struct search_places *places = &locator->places;
    if (!places->settings->sysroot && !this_machine_made(&places->machine, recording))
        return NULL;

    char *local = path_in_root(places->settings->sysroot ? places->settings->sysroot : "", path);
    if (local && host_status(local, true).kind != HOST_REGULAR) {
        detail("%s is not there", local);
        free(local);
        return NULL;
    }
    return local;
}

bool locator_is_running_kernel(struct locator *locator, const struct binary *kernel)
{
    struct this_machine *machine = &locator->places.machine;
    if (kernel->build_id.size)
        return this_machine_runs_kernel(machine, &kernel->build_id);
    return this_machine_made(machine, kernel->recording);
}
