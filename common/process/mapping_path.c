#include "common/process/mapping_path.h"

#include "common/text.h"

bool path_is_vdso(const char *path)
{
    return text_starts_with(text_of(path), "[vdso");
}

bool path_is_anonymous(const char *path)
{
    static const char *const starts[] = {
        "//anon",  "/dev/zero", "/anon_hugepage", "/SYSV", "/dev/ashmem/",
        "/memfd:", "[anon:",    "[heap]",         "[stack"};
    struct span text = text_of(path);

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(text, starts[i]))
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
    static const char *const ends[] = {".apk", ".hap", ".hsp", ".zip"};

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (text_ends_with(text_of(path), ends[i]))
            return true;
    return false;
}
