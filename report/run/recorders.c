#include "report/run/recorders.h"

#include <stdlib.h>

#include "common/diag.h"
#include "common/elf.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

/* Around a preset's name, from the folder of report. cmake/Packaging.cmake makes the first. */
static const char *const layouts[][2] = {
    {"../lib/thumbprof/", "/record"},
    {"../../", "/bin/record"},
    {"../../", "-musl/bin/record"},
};

/* Takes over `name`. NULL if there is no such file. */
static char *beside_report(char *name)
{
    char *program = host_program_path(), *folder = path_folder(program ? program : "");
    char *path = xformat("%s/%s", folder, name);

    free(program);
    free(folder);
    free(name);
    if (host_status(path, true).kind == HOST_REGULAR)
        return path;
    detail("%s is not there", path);
    free(path);
    return NULL;
}

static char *find_native(void)
{
    return beside_report(xstrdup(THUMBPROF_PROGRAM_PREFIX "record"));
}

char *recorder_for_this_machine(void)
{
    char *path = find_native();

    if (!path)
        (void)fail("there is no record for this machine beside report; give --device to record "
                   "elsewhere, or name one with --recorder");
    return path;
}

static char *find_for_kernel(const char *kernel, const char *device)
{
    const struct machine *machine = machine_of_name(kernel);
    const char *best = NULL;
    char *path = NULL;

    for (const struct recorder_build *build = machine->recorders; build && build->kernel; build++) {
        if (strcmp(build->kernel, kernel) != 0)
            continue;
        best = best ? best : build->preset;
        for (size_t i = 0; i < COUNT_OF(layouts) && !path; i++)
            path = beside_report(xformat("%s%s%s", layouts[i][0], build->preset, layouts[i][1]));
    }
    if (!path && machine == machine_native())
        path = find_native();

    if (!path && best)
        (void)fail("%s is %s, and there is no record for it here; build one with `cmake --preset "
                   "%s && cmake --build --preset %s`, or name one with --recorder",
                   device, kernel, best, best);
    else if (!path)
        (void)fail("%s is %s, for which no record comes with report; build one with its SDK, and "
                   "name it with --recorder",
                   device, kernel);
    return path;
}

/* NULL, with no message, if the device does not say. */
static char *ask_kernel(struct link *link)
{
    if (!link_call(link, WORD_LIST("uname", "-m")))
        return NULL;
    const char *output = link_output(link);
    return xstrndup(output, strcspn(output, "\n"));
}

/* The kernel's, since a 64-bit kernel gives a 32-bit record no 64-bit program's registers. */
char *recorder_for_device(struct link *link)
{
    char *kernel = ask_kernel(link);
    char *path = kernel ? find_for_kernel(kernel, link_name(link)) : NULL;

    if (!kernel && link_is_up(link))
        (void)fail("cannot run uname on %s: %s; name a build of record with --recorder",
                   link_name(link), link_cause(link));
    free(kernel);
    return path;
}

void recorder_explain_misfit(struct link *link, const char *path)
{
    struct span bytes;
    struct elf elf;

    if (!link_is_up(link) || !host_map(path, &bytes))
        return;
    char *kernel = elf_init(&elf, bytes) ? ask_kernel(link) : NULL;
    uint16_t runs = machine_of_name(kernel)->elf_machine;
    if (runs && elf.machine != runs && machine_of_elf(elf.machine)->wide_elf_machine != runs)
        warn("%s is for %s, and %s is %s; name another --recorder, or none", path,
             machine_of_elf(elf.machine)->name, link_name(link), kernel);
    free(kernel);
    host_unmap(bytes);
}
