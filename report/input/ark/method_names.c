#include "report/input/ark/method_names.h"

#include <errno.h>
#include <inttypes.h>

#include "common/diag.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"
#include "report/input/ark/abc.h"
#include "report/input/unzip.h"

static const char default_entry[] = "classes.abc";

struct naming {
    const struct ark_module *module;
    struct recording_info *info;
    const char **names;

    struct abc abc;
    struct buffer name;
    size_t named_count;
};

static void name_method(void *context, const struct abc_method *method)
{
    struct naming *naming = context;
    uint32_t index = key_set_find(&naming->module->methods, method->record, 0);
    if (index == NO_ID || naming->names[index])
        return;

    naming->name.size = 0;
    abc_method_name(&naming->abc, method, &naming->name);
    naming->names[index] = recording_info_keep(naming->info, buffer_text(&naming->name));
    naming->named_count++;
}

static void name_from_abc(struct naming *naming, const char *path, struct span bytes)
{
    const struct ark_module *module = naming->module;
    struct abc *abc = &naming->abc;
    uint32_t bad_offset;

    if (!abc_init(abc, bytes))
        warn("%s is not a whole .abc file; copy it from the device again", path);
    else if (abc->checksum != module->checksum)
        warn("%s has checksum %" PRIu32 ", the trace has %" PRIu32
             "; put the build that was traced under --sysroot",
             path, abc->checksum, module->checksum);
    else if (!abc_is_intact(abc))
        warn("%s does not match its own checksum; copy it from the device again", path);
    else if (!abc_visit_methods(abc, name_method, naming, &bad_offset))
        warn("%s has a malformed class at offset %" PRIu32 "; later methods stay unnamed", path,
             bad_offset);
    else if (naming->named_count < module->methods.keys.count)
        warn("%s has no method at %zu of the traced offsets; check --ark-layout", path,
             module->methods.keys.count - naming->named_count);
}

static void name_from_archive(struct naming *naming, const char *path, struct span archive,
                              const char *entry)
{
    static const char *const problems[] = {
        [ZIP_ABSENT] = "is not in the archive; put the build that was traced under --sysroot",
        [ZIP_TOO_LARGE] = "is over 256 MiB; store it in the archive without compression",
        [ZIP_UNREADABLE] = "cannot be unpacked; copy the archive from the device again",
    };
    char *entry_path = xformat("%s!/%s", path, entry);
    struct buffer inflated = {0};
    struct span contents;

    enum zip_outcome outcome = zip_extract(archive, entry, &inflated, &contents);
    if (outcome == ZIP_FOUND)
        name_from_abc(naming, entry_path, contents);
    else
        warn("%s %s", entry_path, problems[outcome]);
    buffer_deinit(&inflated);
    free(entry_path);
}

/* `entry` is NULL if the trace names none. */
static void name_from_file(struct naming *naming, const char *path, const char *entry)
{
    struct span bytes;

    if (!host_map(path, &bytes)) {
        warn("cannot read %s: %s; copy it from the device to name its methods", path,
             strerror(errno));
        return;
    }
    if (entry || zip_recognize(bytes))
        name_from_archive(naming, path, bytes, entry ? entry : default_entry);
    else
        name_from_abc(naming, path, bytes);
    host_unmap(bytes);
}

void ark_name_methods(const struct ark_module *module, const char *sysroot,
                      struct recording_info *info, const char **names)
{
    struct naming naming = {.module = module, .info = info, .names = names};
    const char *separator = strstr(module->path, "!/");
    char *file = xstrndup(module->path, separator ? (size_t)(separator - module->path) : SIZE_MAX);
    char *path = sysroot ? path_in_root(sysroot, file) : NULL;

    if (path)
        name_from_file(&naming, path, separator ? separator + 2 : NULL);
    else if (sysroot)
        warn("%s leads round in links under %s; copy the file itself there", file, sysroot);
    else
        warn("%s is needed to name its methods; pass a copy of the device's files with --sysroot",
             file);
    buffer_deinit(&naming.name);
    free(path);
    free(file);
}
