#include "report/names/stable_name.h"

enum { RUST_HASH_DIGITS = 16 };

static const char *const clone_words[] = {"isra", "constprop", "part",       "cold",
                                          "llvm", "lto_priv",  "localalias", "__uniq"};

static bool starts_clone_suffix(const char *dot)
{
    for (size_t i = 0; i < COUNT_OF(clone_words); i++) {
        size_t size = strlen(clone_words[i]);
        if (strncmp(dot + 1, clone_words[i], size) == 0 && strchr(".])", dot[1 + size]))
            return true;
    }
    return false;
}

static size_t without_ending(const char *name, size_t size, const char *ending)
{
    size_t length = strlen(ending);
    return size > length && memcmp(name + size - length, ending, length) == 0 ? size - length
                                                                              : size;
}

static size_t without_clone_suffix(const char *name)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot > name && starts_clone_suffix(dot)) {
            /* The GNU and the LLVM demangler each open a bracket first. */
            size_t size = without_ending(name, (size_t)(dot - name), " [clone ");
            return without_ending(name, size, " (");
        }
    }
    return strlen(name);
}

static size_t without_rust_hash(const char *name, size_t size)
{
    if (size <= RUST_HASH_DIGITS)
        return size;
    size_t digits_at = size - RUST_HASH_DIGITS, stem = without_ending(name, digits_at, "::h");
    bool is_hash = strspn(name + digits_at, "0123456789abcdef") >= RUST_HASH_DIGITS;
    return is_hash && stem < digits_at ? stem : size;
}

void stable_function_name(struct buffer *stable, const char *name)
{
    buffer_put(stable, name, without_rust_hash(name, without_clone_suffix(name)));
}

void stable_library_name(struct buffer *stable, const char *name)
{
    const char *version = strstr(name, ".so.");
    bool has_brackets = name[0] == '[';
    if (!has_brackets)
        buffer_put_u8(stable, '[');
    buffer_put(stable, name, version ? (size_t)(version - name) + strlen(".so") : strlen(name));
    if (!has_brackets)
        buffer_put_u8(stable, ']');
}
