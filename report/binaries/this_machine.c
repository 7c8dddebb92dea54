#include "report/binaries/this_machine.h"

#include "common/text.h"
#include "report/host/host.h"

/* Such files have no size, and cannot be mapped. */
static void read_kernel_file(const char *path, struct buffer *contents)
{
    FILE *file = host_open(path, "r");
    if (!file)
        return;
    uint8_t block[4096];
    for (ptrdiff_t size; (size = host_read(file, block, sizeof block)) > 0;)
        buffer_put(contents, block, (size_t)size);
    (void)fclose(file);
}

static void learn(struct this_machine *machine)
{
    if (machine->known)
        return;
    machine->known = true;
    read_kernel_file("/proc/sys/kernel/hostname", &machine->hostname);
    read_kernel_file("/proc/sys/kernel/osrelease", &machine->os_release);

    struct buffer notes = {0};
    read_kernel_file("/sys/kernel/notes", &notes);
    machine->kernel = build_id_in_notes(buffer_span(&notes), false);
    buffer_deinit(&notes);
}

static bool first_line_is(const struct buffer *contents, const char *expected)
{
    struct span text = buffer_span(contents), line;
    return expected && text_take_line(&text, &line) && text_equals(line, expected);
}

bool this_machine_made(struct this_machine *machine, const struct recording_info *recording)
{
    learn(machine);
    if (!recording || !first_line_is(&machine->hostname, recording->hostname) ||
        !first_line_is(&machine->os_release, recording->os_release))
        return false;

    const struct recorded_binary *kernel =
        recording_info_binary(recording, KERNEL_PATH, &(struct build_id){0});
    return !kernel || !kernel->build_id.size || !machine->kernel.size ||
           build_id_equal(&kernel->build_id, &machine->kernel);
}

bool this_machine_runs_kernel(struct this_machine *machine, const struct build_id *id)
{
    learn(machine);
    return id->size && machine->kernel.size && build_id_equal(id, &machine->kernel);
}

static bool find_own_vdso(uint64_t *start, uint64_t *end)
{
    struct buffer maps = {0};
    read_kernel_file("/proc/self/maps", &maps);

    bool found = false;
    struct span text = buffer_span(&maps);
    for (struct span line; !found && text_take_line(&text, &line);)
        found = text_ends_with(line, " [vdso]") && text_take_hex(&line, start) &&
                text_take_prefix(&line, "-") && text_take_hex(&line, end);
    buffer_deinit(&maps);
    return found;
}

struct span this_machine_vdso(struct this_machine *machine)
{
    uint64_t start = 0, end = 0;
    struct buffer *image = &machine->vdso;
    FILE *memory =
        !image->size && find_own_vdso(&start, &end) ? host_open("/proc/self/mem", "r") : NULL;
    if (memory) {
        size_t size = (size_t)(end - start);
        if (!host_seek(memory, start) || fread(buffer_extend(image, size), size, 1, memory) != 1)
            image->size = 0;
        (void)fclose(memory);
    }
    return buffer_span(image);
}

void this_machine_deinit(struct this_machine *machine)
{
    buffer_deinit(&machine->hostname);
    buffer_deinit(&machine->os_release);
    buffer_deinit(&machine->vdso);
}
