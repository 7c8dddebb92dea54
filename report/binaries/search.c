#include "report/binaries/search.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/binaries/elf_traits.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"
#include "report/symbols/machines.h"

/* What speaks for a file, if there is no build id to compare. */
enum evidence {
    BY_ID_ALONE, /* Nothing: the place is a guess. */
    BY_NAME,     /* It is where the recording or the user says, or has that name. */
    BY_LINK,     /* The binary's .gnu_debuglink names it, and has its checksum. */
};

struct search {
    struct search_places *places;
    const struct binary *binary;
    struct build_id id; /* The recording's, or else that of the first file that was accepted. */
    struct debug_link link;
    unsigned debug_worth;
    struct search_result result;
};

enum { WORTH_LINES = 1, WORTH_FRAMES = 2, WORTH_SYMBOLS = 4 };

static unsigned debug_worth(const struct elf *elf)
{
    return (elf_has_all_symbols(elf) ? WORTH_SYMBOLS : 0U) |
           (elf_has_debug_section(elf, "frame") ? WORTH_FRAMES : 0U) |
           (elf_has_debug_section(elf, "line") ? WORTH_LINES : 0U);
}

static bool has_debug_file(const struct search *search)
{
    return search->debug_worth & WORTH_SYMBOLS && search->debug_worth & WORTH_LINES;
}

static bool is_complete(const struct search *search)
{
    return search->result.files.code && has_debug_file(search);
}

static const char *recorded_arch(const struct search *search)
{
    return search->binary->recording ? search->binary->recording->arch : NULL;
}

/* Why a file is not the binary, for the caller to free. NULL if it is. */
static char *objection_to(const struct search *search, const struct elf *elf,
                          enum evidence evidence)
{
    struct build_id id = elf_build_id(elf);
    char found[BUILD_ID_TEXT_SIZE], wanted[BUILD_ID_TEXT_SIZE];
    if (id.size && search->id.size)
        return build_id_equal(&id, &search->id)
                   ? NULL
                   : xformat("has build id %s, the recording has %s", build_id_text(&id, found),
                             build_id_text(&search->id, wanted));
    if (evidence == BY_LINK)
        return elf_debug_link_checksum(elf) == search->link.checksum
                   ? NULL
                   : xstrdup("has another checksum than .gnu_debuglink asks for");
    if (search->id.size)
        return xformat("has no build id, the recording has %s", build_id_text(&search->id, wanted));
    if (evidence == BY_ID_ALONE)
        return xstrdup("cannot be checked, as the recording has no build id for it");

    if (!machine_fits_arch(elf->machine, recorded_arch(search)))
        return xformat("holds %s code, the recording is from %s",
                       machine_by_number(elf->machine)->name, recorded_arch(search));
    const struct located_file *code = search->result.files.code;
    return code && !elf_has_same_code(&code->elf, elf) ? xstrdup("is another build") : NULL;
}

/* Keeps a file that is the binary, if it adds to those found before. */
static bool keep_if_useful(struct search *search, const char *path, const struct elf *elf)
{
    struct binary_files *files = &search->result.files;
    unsigned worth = debug_worth(elf);
    bool for_code = !files->code && elf_has_instructions(elf);
    bool for_debug = !files->debug || worth > search->debug_worth;
    if (!for_code && !for_debug)
        return false;

    struct located_file *file = xmalloc(sizeof *file);
    *file = (struct located_file){path ? xstrdup(path) : NULL, *elf};
    vec_push(&search->places->opened, file);
    if (for_code)
        files->code = file;
    if (for_debug) {
        files->debug = file;
        search->debug_worth = worth;
    }
    if (!search->id.size)
        search->id = elf_build_id(elf);
    return true;
}

/* Frees `objection`. */
static void refuse(struct search *search, const char *path, char *objection, bool worth_telling)
{
    detail("%s: %s %s", search->binary->name, path, objection);
    if (worth_telling && !search->result.refusal)
        search->result.refusal = xformat("%s %s", path, objection);
    free(objection);
}

/* `path` is NULL for an image in memory. Returns whether the image is now in use. */
static bool try_image(struct search *search, const char *path, struct span image,
                      enum evidence evidence, bool is_its_place)
{
    struct elf elf;
    char *objection = !elf_init(&elf, image)           ? xstrdup("is not an ELF file")
                      : path && elf_is_cut_short(&elf) ? xstrdup("is cut short")
                                                       : objection_to(search, &elf, evidence);
    const char *shown = path ? path : "the image in memory";
    if (objection) {
        refuse(search, shown, objection, is_its_place);
        return false;
    }
    detail("%s: %s matches", search->binary->name, shown);
    return keep_if_useful(search, path, &elf);
}

static void try_file(struct search *search, const char *path, enum evidence evidence,
                     bool is_its_place)
{
    struct span image;
    if (is_complete(search))
        return;
    if (host_status(path, true).kind != HOST_REGULAR)
        detail("%s: %s is not there", search->binary->name, path);
    else if (!host_map(path, &image))
        refuse(search, path, xformat("cannot be read: %s", strerror(errno)), is_its_place);
    else if (!try_image(search, path, image, evidence, is_its_place))
        host_unmap(image);
}

static const char *root_of(const struct search *search)
{
    return search->places->settings->sysroot ? search->places->settings->sysroot : "";
}

/* Tries a path on the device where the binary may have a copy or a debug file. Frees `path`. */
static void try_guess(struct search *search, char *path, enum evidence evidence)
{
    bool can_tell = search->id.size || evidence == BY_LINK;
    char *local = can_tell && !is_complete(search) ? path_in_root(root_of(search), path) : NULL;
    if (local)
        try_file(search, local, evidence, false);
    free(local);
    free(path);
}

static void try_recorded_path(struct search *search, const char *path)
{
    struct search_places *places = search->places;
    bool is_device =
        places->settings->sysroot || this_machine_made(&places->machine, search->binary->recording);
    char *local = path_in_root(root_of(search), path);
    if (local)
        try_file(search, local, is_device ? BY_NAME : BY_ID_ALONE, is_device);
    free(local);

    /* A device may have /lib as a link into /usr, and its sysroot not, or the other way round. */
    struct span rest = text_of(path);
    if (!search->result.files.code)
        try_guess(search,
                  text_take_prefix(&rest, "/usr/") ? xformat("/%s", (const char *)rest.data)
                                                   : xformat("/usr%s", path),
                  BY_ID_ALONE);
}

static const struct file_index *given_files(struct search *search)
{
    struct search_places *places = search->places;
    if (!places->indexed) {
        vec_for_each (const char *, path, &places->settings->binaries)
            file_index_add(&places->index, *path);
        places->indexed = true;
    }
    return &places->index;
}

/* Whether files of this name are builds that nothing can tell apart. */
static bool is_ambiguous(const struct search *search, const struct file_index *index,
                         uint32_t first)
{
    const struct indexed_file *seen = NULL;
    if (search->id.size || search->result.files.code)
        return false;
    for (uint32_t i = first; i != NO_ID; i = index->files.items[i].next_of_name) {
        const struct indexed_file *file = &index->files.items[i];
        if (!machine_fits_arch(file->machine, recorded_arch(search)))
            continue;
        if (seen && !build_id_equal(&seen->build_id, &file->build_id))
            return true;
        seen = file;
    }
    return false;
}

static void try_given_by_name(struct search *search, const char *name, enum evidence evidence)
{
    if (is_complete(search))
        return;
    const struct file_index *index = given_files(search);
    uint32_t first = file_index_by_name(index, name);
    if (is_ambiguous(search, index, first)) {
        refuse(search, name, xstrdup("has several builds under --binaries, and no recorded id"),
               true);
        return;
    }
    for (uint32_t i = first; i != NO_ID; i = index->files.items[i].next_of_name) {
        const struct indexed_file *file = &index->files.items[i];
        bool tried_by_id = search->id.size && build_id_equal(&file->build_id, &search->id);
        if (!tried_by_id)
            try_file(search, file->path, evidence, true);
    }
}

static void try_by_id(struct search *search)
{
    static const struct {
        const char *folder, *suffix;
    } trees[] = {{"/usr/lib/debug", ".debug"}, {"/usr/lib", ""}, {"", ".debug"}, {"", ""}};

    if (!search->id.size || is_complete(search))
        return;
    const struct file_index *index = given_files(search);
    for (uint32_t i = file_index_by_id(index, &search->id); i != NO_ID;
         i = index->files.items[i].next_of_id)
        try_file(search, index->files.items[i].path, BY_ID_ALONE, true);

    char id[BUILD_ID_TEXT_SIZE];
    build_id_text(&search->id, id);
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        try_guess(search,
                  xformat("%s/.build-id/%.2s/%s%s", trees[i].folder, id, id + 2, trees[i].suffix),
                  BY_ID_ALONE);
}

/* The places where GDB looks for the debug file `name` of the binary at `path`. */
static void try_debug_folders(struct search *search, const char *path, const char *name,
                              enum evidence evidence)
{
    char *folder = path_folder(path);
    if (strcmp(name, path_last_part(path)) != 0)
        try_guess(search, xformat("%s/%s", folder, name), evidence);
    try_guess(search, xformat("%s/.debug/%s", folder, name), evidence);
    try_guess(search, xformat("/usr/lib/debug%s/%s", folder, name), evidence);
    free(folder);
}

static void try_debug_files(struct search *search, const char *path)
{
    char *real = path_resolve_in_root(root_of(search), path);
    const struct located_file *code = search->result.files.code;

    if (code && elf_debug_link(&code->elf, &search->link)) {
        if (real && strcmp(real, path) != 0)
            try_debug_folders(search, real, search->link.name, BY_LINK);
        try_debug_folders(search, path, search->link.name, BY_LINK);
        try_given_by_name(search, search->link.name, BY_LINK);
    } else if (real) {
        char *suffixed = xformat("%s.debug", path_last_part(real));
        try_debug_folders(search, real, path_last_part(real), BY_ID_ALONE);
        try_debug_folders(search, real, suffixed, BY_ID_ALONE);
        free(suffixed);
    }
    free(real);
}

static void search_for_file(struct search *search)
{
    static const char deleted[] = " (deleted)";
    struct span recorded = text_of(search->binary->path);
    bool was_deleted = text_ends_with(recorded, deleted);
    char *path =
        xstrndup(search->binary->path, recorded.size - (was_deleted ? strlen(deleted) : 0));
    const char *name = path_last_part(path);

    /* What has taken the place of a deleted file is seldom the same. */
    if (path[0] == '/' && was_deleted && !search->id.size && !search->places->settings->sysroot)
        detail("%s: %s was replaced, and there is no build id to check", name, path);
    else if (path[0] == '/' || search->places->settings->sysroot)
        try_recorded_path(search, path);

    if (!search->id.size)
        try_given_by_name(search, name, BY_NAME);
    try_by_id(search);
    if (!is_complete(search))
        try_debug_files(search, path);
    if (search->places->settings->sysroot && !search->result.files.code)
        try_guess(search, xformat("/%s", name), BY_ID_ALONE);
    /* None of these can match, but the user wants to hear why. */
    if (search->id.size && !(search->debug_worth & WORTH_SYMBOLS))
        try_given_by_name(search, name, BY_NAME);
    free(path);
}

static void search_for_vdso(struct search *search)
{
    const struct binary *binary = search->binary;
    struct search_places *places = search->places;
    const struct recorded_binary *recorded =
        binary->recording
            ? recording_info_binary(binary->recording, binary->path, &binary->build_id)
            : NULL;
    if (recorded && recorded->image.size)
        try_image(search, NULL, recorded->image, BY_NAME, true);
    try_by_id(search);

    if (search->result.files.code || !search->id.size)
        return;
    if (places->own_vdso.size || this_machine_read_vdso(&places->own_vdso))
        try_image(search, NULL, buffer_span(&places->own_vdso), BY_ID_ALONE, false);
}

static void search_for_kernel(struct search *search)
{
    static const struct {
        const char *before, *after;
    } usual[] = {{"/boot/vmlinux-", ""},
                 {"/usr/lib/debug/boot/vmlinux-", ""},
                 {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                 {"/lib/modules/", "/build/vmlinux"}};

    const struct recording_info *recording = search->binary->recording;
    if (search->places->settings->vmlinux)
        try_file(search, search->places->settings->vmlinux, BY_NAME, true);
    if (!search->result.files.debug)
        try_by_id(search);
    for (size_t i = 0; i < COUNT_OF(usual) && recording && recording->os_release; i++)
        if (!search->result.files.debug)
            try_guess(search,
                      xformat("%s%s%s", usual[i].before, recording->os_release, usual[i].after),
                      BY_ID_ALONE);
}

struct search_result search_for_binary(struct search_places *places, const struct binary *binary)
{
    struct search search = {.places = places, .binary = binary, .id = binary->build_id};

    /* A module whose file was not known has its name in brackets. */
    if (binary->kind == BINARY_MODULE && binary->path[0] == '[')
        try_by_id(&search);
    else if (binary->kind == BINARY_FILE || binary->kind == BINARY_MODULE)
        search_for_file(&search);
    else if (binary->kind == BINARY_VDSO)
        search_for_vdso(&search);
    else if (binary->kind == BINARY_KERNEL)
        search_for_kernel(&search);
    return search.result;
}

void search_places_deinit(struct search_places *places)
{
    vec_for_each (struct located_file *, file, &places->opened) {
        if ((*file)->path)
            host_unmap((*file)->elf.image);
        free((void *)(*file)->path);
        free(*file);
    }
    vec_deinit(&places->opened);
    buffer_deinit(&places->own_vdso);
    file_index_deinit(&places->index);
    this_machine_deinit(&places->machine);
}
