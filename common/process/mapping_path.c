#include "common/process/mapping_path.h"

#include "common/text.h"

bool path_is_vdso(const char *path)
{
    return text_starts_with(text_of(path), "[vdso");
}

bool path_is_anonymous(const char *path)
{
    static const char *const starts[] = {"//anon",       "/dev/zero", "/anon_hugepage", "/SYSV",
                                         "/dev/ashmem/", "/memfd:",   "[anon:",         "[heap]",
                                         "[stack",       NULL};
    struct span text = text_of(path);

    if (text_fits_any(text, text_starts_with, starts))
        return true;
    /* Some recorders name JIT code after the file that lists its symbols. */
    return !path[0] || (text_starts_with(text, "/tmp/perf-") && strstr(path, ".map"));
}

bool path_is_memfd(const char *path)
{
    return text_starts_with(text_of(path), "/memfd:");
}

bool path_names_archive(const char *path)
{
    return text_fits_any(text_of(path), text_ends_with, WORD_LIST(".apk", ".hap", ".hsp", ".zip"));
}
