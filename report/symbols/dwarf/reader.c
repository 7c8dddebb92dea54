#include "report/symbols/dwarf/reader.h"

#include "common/diag.h"
#include "common/memory.h"
#include "report/binaries/elf_traits.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"
#include "report/symbols/dwarf/split.h"

struct companion_file {
    struct located_file file;
    struct dwarf_sections sections;
};

struct dwarf_reader {
    struct locator *locator;
    const struct binary *binary;
    const struct located_file *debug;
    struct dwarf_inquiry *inquiry;

    file_paths package_paths;
    VEC(struct companion_file) packages;
    bool damaged;
    size_t missing_count;
    const char *first_missing;
};

static bool open_companion(struct companion_file *companion, const char *path, bool is_split)
{
    struct span image;

    *companion = (struct companion_file){.file.path = path};
    if (!host_map(path, &image))
        return false;
    if (!elf_init(&companion->file.elf, image)) {
        host_unmap(image);
        return false;
    }
    dwarf_sections_init(&companion->sections, &companion->file, is_split);
    return true;
}

static void close_companion(struct companion_file *companion)
{
    dwarf_sections_deinit(&companion->sections);
    host_unmap(companion->file.elf.image);
}

/* A package is named after the program, as it was built or as it was installed. */
static void open_packages(struct dwarf_reader *reader)
{
    const char *stems[] = {reader->binary->path, path_last_part(reader->debug->path)};
    struct companion_file package;

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        char *name = xformat("%s.dwp", stems[i]);
        locator_list_companions(reader->locator, reader->binary, &(struct companion){.name = name},
                                &reader->package_paths);
        free(name);
    }
    vec_for_each (char *, path, &reader->package_paths)
        if (open_companion(&package, *path, true))
            vec_push(&reader->packages, package);
}

static bool answer_from(struct dwarf_reader *reader, const struct companion_file *companion,
                        const struct dwarf_unit *skeleton)
{
    struct dwarf_file file;
    const struct dwarf_unit *unit = dwarf_open_split(&file, &companion->sections, skeleton);

    detail("%s: %s %s the unit", reader->binary->name, companion->file.path,
           unit ? "has" : "lacks");
    if (unit) {
        dwarf_inquiry_answer(reader->inquiry, unit);
        reader->damaged |= file.damaged;
    }
    dwarf_file_deinit(&file);
    return unit;
}

static void answer_skeleton(struct dwarf_reader *reader, const struct dwarf_unit *skeleton)
{
    vec_for_each (const struct companion_file, package, &reader->packages)
        if (answer_from(reader, package, skeleton))
            return;

    struct dwarf_entry root;
    dwarf_unit_root(skeleton, &root);
    const char *name = dwarf_string(skeleton, root.values[DWARF_SPLIT_NAME]);
    struct companion wanted = {name ? name : "a .dwo file",
                               .folder = dwarf_string(skeleton, root.values[DWARF_BUILD_FOLDER])};
    struct companion_file companion;
    file_paths paths = {0};
    bool answered = false;

    locator_list_companions(reader->locator, reader->binary, &wanted, &paths);
    for (size_t i = 0; i < paths.count && !answered; i++) {
        if (open_companion(&companion, paths.items[i], true)) {
            answered = answer_from(reader, &companion, skeleton);
            close_companion(&companion);
        }
    }
    vec_free_all(&paths);
    if (answered)
        return;
    if (reader->missing_count++ == 0)
        reader->first_missing = wanted.name;
    dwarf_inquiry_answer(reader->inquiry, NULL);
}

static bool has_skeletons(const struct dwarf_file *file)
{
    vec_for_each (const struct dwarf_unit, unit, &file->units)
        if (unit->split_id)
            return true;
    return false;
}

/* Lines are in the program itself, so only inlined functions need the split files. */
static void answer_units(struct dwarf_reader *reader, const struct dwarf_file *file, bool inlined)
{
    const char *name = reader->binary->name;

    if (inlined && has_skeletons(file))
        open_packages(reader);
    vec_for_each (const struct dwarf_unit, unit, &file->units) {
        if (!dwarf_inquiry_enter(reader->inquiry, unit))
            continue;
        if (inlined && unit->split_id)
            answer_skeleton(reader, unit);
        else
            dwarf_inquiry_answer(reader->inquiry, inlined ? unit : NULL);
    }
    vec_for_each (struct companion_file, package, &reader->packages)
        close_companion(package);
    vec_deinit(&reader->packages);
    vec_free_all(&reader->package_paths);

    if (reader->missing_count)
        note("%s lacks inlined functions, as %s%s of this build cannot be found; pass the folder "
             "with its .dwo files, or %s.dwp, with --binaries",
             name, reader->first_missing, reader->missing_count > 1 ? " and others" : "", name);
    if (reader->damaged || file->damaged || (file->shared && file->shared->damaged))
        note("%s may lack source lines and inlined functions, as its debug information is damaged; "
             "copy its debug files again",
             name);
}

static bool open_shared(const struct dwarf_reader *reader, struct shared_link link,
                        struct companion_file *shared)
{
    file_paths paths = {0};
    bool found = false;

    locator_list_companions(reader->locator, reader->binary,
                            &(struct companion){link.path, .id = link.id}, &paths);
    for (size_t i = 0; i < paths.count && !found; i++) {
        if (!open_companion(shared, paths.items[i], false))
            continue;
        struct shared_link own = dwarf_shared_link(&shared->file.elf);
        found = !own.path[0] && build_id_equal(&own.id, &link.id);
        detail("%s: %s %s", reader->binary->name, paths.items[i],
               found ? "matches" : "is another build");
        if (!found)
            close_companion(shared);
    }
    vec_free_all(&paths);
    if (!found)
        note("%s lacks inlined functions, as %s of this build cannot be found; pass it with "
             "--binaries, or unpack the whole debug package under --sysroot",
             reader->binary->name, link.path);
    return found;
}

bool dwarf_read_if_spread(struct locator *locator, const struct binary *binary, bool inlined,
                          struct dwarf_inquiry *inquiry)
{
    struct dwarf_reader reader = {locator, binary, locator_find(locator, binary).debug,
                                  .inquiry = inquiry};
    const struct elf *elf = &reader.debug->elf;
    struct shared_link link = dwarf_shared_link(elf);
    /* A module's DWARF would need relocating. A skeleton cannot do without .debug_addr. */
    if (elf->type == ELF_RELOCATABLE || !(link.path[0] || elf_has_debug_section(elf, "addr")))
        return false;

    struct companion_file companion;
    struct dwarf_sections sections;
    struct dwarf_file file, shared = {0};
    bool has_shared = link.path[0] && open_shared(&reader, link, &companion);
    if (has_shared)
        dwarf_open_whole(&shared, &companion.sections, NULL);
    dwarf_sections_init(&sections, reader.debug, false);
    dwarf_open_whole(&file, &sections, has_shared ? &shared : NULL);

    bool is_spread = link.path[0] || has_skeletons(&file);
    if (is_spread)
        answer_units(&reader, &file, inlined);
    dwarf_file_deinit(&file);
    dwarf_file_deinit(&shared);
    dwarf_sections_deinit(&sections);
    if (has_shared)
        close_companion(&companion);
    return is_spread;
}
