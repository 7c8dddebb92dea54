#include "report/names/stable_name.h"

#include "common/text.h"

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

bool drop_rust_hash(struct span *name)
{
    size_t size = name->size - strlen("::h") - RUST_HASH_DIGITS;
    struct span tail = span_from(*name, size);
    uint64_t hash;

    if (!text_take_prefix(&tail, "::h") || text_take_hex(&tail, &hash) != RUST_HASH_DIGITS)
        return false;
    name->size = size;
    return true;
}

void stable_function_name(struct buffer *stable, const char *name)
{
    struct span stem = {(const uint8_t *)name, without_clone_suffix(name)};

    drop_rust_hash(&stem);
    buffer_put(stable, stem.data, stem.size);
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
