#include "report/binaries/search.h"

#include <errno.h>
#include <zlib.h>

#include "common/diag.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "report/binaries/stored_names.h"
#include "report/binaries/unpack.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"
#include "report/input/unzip.h"

static unsigned debug_worth(const struct elf *elf)
{
    return (elf_has_all_symbols(elf) ? WORTH_SYMBOLS : 0U) |
           (elf_has_debug_section(elf, "frame") ? WORTH_FRAMES : 0U) |
           (elf_has_debug_section(elf, "line") ? WORTH_LINES : 0U);
}

bool search_is_complete(const struct search *search)
{
    if (search->binary->kind == BINARY_KERNEL && search->files.debug &&
        search->shared->settings->vmlinux)
        return true;
    return search->files.code && search->debug_worth & WORTH_SYMBOLS &&
           search->debug_worth & WORTH_LINES;
}

/* Why a file is not the binary, for the caller to free. NULL if it is. */
static char *objection_to(const struct search *search, const struct elf *elf, unsigned evidence)
{
    struct build_id id = elf_build_id(elf);
    const char *arch = search->binary->recording->arch;
    bool wants_build_id = identity_kind(&search->id) == IDENTITY_BUILD_ID;
    char found[BUILD_ID_TEXT_SIZE], wanted[BUILD_ID_TEXT_SIZE];

    if (wants_build_id && id.size)
        return build_id_equal(&id, &search->id)
                   ? NULL
                   : xformat("has build id %s, the recording has %s", build_id_text(&id, found),
                             build_id_text(&search->id, wanted));
    if (evidence & BY_LINK)
        return crc32_z(0, elf->image.data, elf->image.size) == search->link.checksum
                   ? NULL
                   : xstrdup("has another checksum than .gnu_debuglink asks for");
    if (wants_build_id)
        return xformat("has no build id, the recording has %s", build_id_text(&search->id, wanted));
    /* A hash of the code proves only a file that has the code. */
    if (!(evidence & BY_NAME) && !(search->id.size && elf_has_instructions(elf)))
        return xstrdup("cannot be checked, as the recording has no build id for it");
    if (!machine_fits_arch(elf->machine, arch))
        return xformat("holds %s code, the recording is from %s",
                       machine_of_elf(elf->machine)->name, arch);
    return search->id.size && !identity_fits(&search->id, elf) ? xstrdup("is another build") : NULL;
}

/* Builds that differ only in their names have the same code, and an older recording has no hash. */
static char *contradiction_in(const struct search *search, const struct elf *elf)
{
    const struct binary *binary = search->binary;
    if (binary->kind != BINARY_FILE || !binary->recording->stores_symbols ||
        identity_kind(&binary->build_id) == IDENTITY_BUILD_ID)
        return NULL;

    const struct recorded_binary *recorded =
        recording_info_binary(binary->recording, binary->path, &binary->build_id);
    const char *name = recorded ? stored_name_contradicted(recorded, elf) : NULL;
    return name ? xformat("is another build: it does not have %s where the recording has it", name)
                : NULL;
}

/* Keeps a file that is the binary, if it adds to those found before. */
static bool keep_if_useful(struct search *search, const char *path, const struct elf *elf)
{
    struct binary_files *files = &search->files;
    unsigned worth = debug_worth(elf);
    bool for_code = !files->code && elf_has_instructions(elf);
    bool for_debug = !files->debug || worth > search->debug_worth;
    if (!for_code && !for_debug)
        return false;

    struct located_file *file = xmalloc(sizeof *file);
    *file = (struct located_file){path ? xstrdup(path) : NULL, *elf,
                                  path ? host_status(path, true).modified : 0};
    vec_push(&search->shared->opened, file);
    if (for_code) {
        files->code = file;
        search->link = elf_debug_link(elf);
    }
    if (for_debug) {
        files->debug = file;
        search->debug_worth = worth;
    }
    if (!search->id.size)
        search->id = for_code ? identity_of(elf) : elf_build_id(elf);
    return true;
}

void search_refuse(struct search *search, const char *path, char *objection, unsigned evidence)
{
    detail("%s: %s %s", search->binary->name, path, objection);
    if (evidence & ASKED_FOR && !search->refusal)
        search->refusal = xformat("%s %s", path, objection);
    free(objection);
}

/* `name` is for messages. */
static bool is_the_binary(struct search *search, const char *name, struct span image,
                          struct elf *elf, unsigned evidence)
{
    char *objection = !elf_init(elf, image)           ? xstrdup("is not an ELF file")
                      : name && elf_is_cut_short(elf) ? xstrdup("is cut short")
                                                      : objection_to(search, elf, evidence);
    if (!objection)
        objection = contradiction_in(search, elf);
    if (!name)
        name = "the image in memory";
    if (objection)
        search_refuse(search, name, objection, evidence);
    else
        detail("%s: %s matches", search->binary->name, name);
    return !objection;
}

void search_try_image(struct search *search, struct span image, unsigned evidence)
{
    struct elf elf;
    if (is_the_binary(search, NULL, image, &elf, evidence))
        keep_if_useful(search, NULL, &elf);
}

/* For what was unpacked from `name`. The bytes stay the caller's; the tools need a file of them. */
static bool search_try_unpacked(struct search *search, const char *name, struct span bytes,
                                unsigned evidence)
{
    struct elf elf;
    struct span image;
    if (!is_the_binary(search, name, bytes, &elf, evidence))
        return false;

    char *copy = host_write_temporary(bytes);
    if (copy)
        vec_push(&search->shared->temporaries, copy);
    if (!copy || !host_map(copy, &image)) {
        search_refuse(search, name,
                      xformat("cannot be unpacked into a temporary file: %s", strerror(errno)),
                      ASKED_FOR);
        return false;
    }
    if (elf_init(&elf, image) && keep_if_useful(search, copy, &elf))
        return true;
    host_unmap(image);
    return false;
}

static bool try_member(struct search *search, const char *path, const char *separator,
                       unsigned evidence)
{
    static const char *const problems[] = {
        [ZIP_ABSENT] = "is not in that archive",
        [ZIP_TOO_LARGE] = "is over 256 MiB, and compressed",
        [ZIP_UNREADABLE] = "cannot be unpacked",
    };
    char *archive_path = xstrndup(path, (size_t)(separator - path));
    struct span archive, contents;
    bool is_there = host_map(archive_path, &archive);
    free(archive_path);
    if (!is_there) {
        detail("%s: %s is not there", search->binary->name, path);
        return false;
    }

    struct buffer inflated = {0};
    enum zip_outcome outcome =
        zip_extract(archive, separator + strlen(ZIP_SEPARATOR), &inflated, &contents);
    if (outcome != ZIP_FOUND)
        search_refuse(search, path, xstrdup(problems[outcome]), evidence);
    bool is_used = outcome == ZIP_FOUND && search_try_unpacked(search, path, contents, evidence);
    buffer_deinit(&inflated);
    host_unmap(archive);
    return is_used;
}

/* Unmaps `packed`. */
static bool try_packed(struct search *search, const char *path, struct span packed,
                       unsigned evidence)
{
    struct buffer plain = {0};
    const char *problem = unpack(packed, &plain);

    if (problem)
        search_refuse(search, path, xstrdup(problem), evidence);
    bool is_used = !problem && search_try_unpacked(search, path, buffer_span(&plain), evidence);
    buffer_deinit(&plain);
    host_unmap(packed);
    return is_used;
}

bool search_try_file(struct search *search, const char *path, unsigned evidence)
{
    struct span image;
    struct elf elf;
    if (search_is_complete(search))
        return false;
    if (host_status(path, true).kind != HOST_REGULAR && strstr(path, ZIP_SEPARATOR))
        return try_member(search, path, strstr(path, ZIP_SEPARATOR), evidence);

    if (host_status(path, true).kind != HOST_REGULAR)
        detail("%s: %s is not there", search->binary->name, path);
    else if (!host_map(path, &image))
        search_refuse(search, path, xformat("cannot be read: %s", strerror(errno)), evidence);
    else if (unpack_recognize(image))
        return try_packed(search, path, image, evidence);
    else if (is_the_binary(search, path, image, &elf, evidence) &&
             keep_if_useful(search, path, &elf))
        return true;
    else
        host_unmap(image);
    return false;
}

static char *objection_now(const struct search *search, const struct located_file *file)
{
    if (!file || !file->path)
        return NULL;
    bool is_same =
        located_file_is_untouched(file) || host_status(file->path, true).kind != HOST_REGULAR;
    struct span image;
    struct elf elf;

    /* One that is gone stays whole in our mapping. Another may only have been touched. */
    if (!is_same && host_map(file->path, &image)) {
        is_same = image.size == file->elf.image.size && elf_init(&elf, image) &&
                  (!search->id.size || identity_fits(&search->id, &elf));
        host_unmap(image);
    }
    return is_same ? contradiction_in(search, &file->elf)
                   : xstrdup("changed while report was reading it");
}

bool search_confirm(struct search *search)
{
    const struct located_file *files[] = {search->files.debug, search->files.code};

    for (size_t i = 0; i < (files[0] == files[1] ? 1 : COUNT_OF(files)); i++) {
        char *objection = objection_now(search, files[i]);
        if (objection) {
            free(search->refusal);
            search->refusal = NULL;
            search_refuse(search, files[i]->path, objection, ASKED_FOR);
            search->files = (struct binary_files){0};
            return false;
        }
    }
    return true;
}

void search_try_guess(struct search *search, char *path, unsigned evidence)
{
    char *local = search->id.size || evidence & BY_NAME ? path_in_root(search->root, path) : NULL;
    if (local)
        search_try_file(search, local, evidence);
    free(local);
    free(path);
}

const struct file_index *search_given_files(struct search_shared *shared)
{
    if (!shared->indexed)
        vec_for_each (const char *, path, &shared->settings->binaries)
            file_index_add(&shared->given, *path);
    shared->indexed = true;
    return &shared->given;
}

void search_shared_deinit(struct search_shared *shared)
{
    vec_for_each (struct located_file *, file, &shared->opened) {
        if ((*file)->path)
            host_unmap((*file)->elf.image);
        free((void *)(*file)->path);
        free(*file);
    }
    vec_deinit(&shared->opened);
    vec_for_each (char *, path, &shared->temporaries) {
        host_remove(*path);
        free(*path);
    }
    vec_deinit(&shared->temporaries);
    file_index_deinit(&shared->given);
    file_index_deinit(&shared->modules);
    this_machine_deinit(&shared->machine);
}
