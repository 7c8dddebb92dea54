/* The files and folders of --binaries. */
#include "common/machine/table.h"
#include "common/memory.h"
#include "report/binaries/places/places.h"
#include "report/host/device_paths.h"

/* Whether these files are builds that nothing can tell apart. */
static bool is_ambiguous(const struct search *search, const indexed_files *files)
{
    const struct indexed_file *seen = NULL;
    vec_for_each (const struct indexed_file, file, files) {
        if (!machine_fits_arch(file->machine, search->binary->recording->arch))
            continue;
        if (seen && !build_id_equal(&seen->build_id, &file->build_id))
            return true;
        seen = file;
    }
    return false;
}

static void try_name(struct search *search, const char *name, unsigned evidence)
{
    indexed_files files = file_index_by_name(search_given_files(search->shared), name);
    if (!search->id.size && is_ambiguous(search, &files)) {
        search_refuse(search, name,
                      xstrdup("has several builds under --binaries, and no recorded id"),
                      ASKED_FOR);
        return;
    }
    /* Those with the right id are found by it. */
    vec_for_each (const struct indexed_file, file, &files)
        if (!search->id.size || !build_id_equal(&file->build_id, &search->id))
            search_try_file(search, file->path, evidence | ASKED_FOR);
}

void look_in_given_by_id(struct search *search)
{
    if (!search->id.size)
        return;
    const struct file_index *index = search_given_files(search->shared);
    bool by_code = identity_kind(&search->id) == IDENTITY_CODE;
    /* The same code under another name is the second choice, as its functions may be renamed. */
    if (by_code && search->debug_worth & WORTH_SYMBOLS)
        return;
    indexed_files files = file_index_by_id(index, &search->id);
    vec_for_each (const struct indexed_file, file, &files)
        search_try_file(search, file->path, by_code ? BY_ID_ALONE : ASKED_FOR);
}

void look_in_given_without_id(struct search *search)
{
    if (identity_kind(&search->id) != IDENTITY_BUILD_ID)
        try_name(search, path_last_part(search->path), BY_NAME);
}

void look_in_given_by_link(struct search *search)
{
    if (search->link.name)
        try_name(search, search->link.name, BY_LINK);
}

/* None of these can match, but the user wants to hear why. */
void look_in_given_for_namesakes(struct search *search)
{
    if (identity_kind(&search->id) == IDENTITY_BUILD_ID && !(search->debug_worth & WORTH_SYMBOLS))
        try_name(search, path_last_part(search->path), BY_NAME);
}
