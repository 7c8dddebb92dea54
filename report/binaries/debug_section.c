#include "report/binaries/debug_section.h"

#include <stdlib.h>
#include <zlib.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "common/diag.h"
#include "common/memory.h"

enum { METHOD_ZLIB = 1, METHOD_ZSTD = 2 };

/* The most that deflate can achieve. A header that claims more gets no memory. */
enum { RATIO_MAX = 1032, SIZE_LIMIT = 1 << 30 };

struct packed {
    uint32_t method;
    uint64_t size;
    struct span bytes;
};

static struct packed read_elf_header(const struct elf *elf, struct span section)
{
    struct cursor c = cursor_over(section, elf->swap);
    size_t word_size = elf->is_64 ? 8 : 4;
    struct packed packed = {.method = cursor_u32(&c)};

    cursor_skip(&c, word_size - 4);
    packed.size = cursor_uint(&c, word_size);
    cursor_skip(&c, word_size); /* Alignment. */
    packed.bytes = cursor_take(&c, cursor_left(&c));
    return packed;
}

/* The older form: "ZLIB", then the size in big-endian order. */
static struct packed read_gnu_header(struct span section)
{
    struct cursor c = cursor_over(section, !machine_is_big_endian());
    struct packed packed = {.method = METHOD_ZLIB};

    cursor_skip(&c, 4);
    packed.size = cursor_u64(&c);
    packed.bytes = cursor_take(&c, cursor_left(&c));
    return packed;
}

/* Returns what went wrong, or NULL. */
static const char *decompress(struct packed packed, struct buffer *out)
{
    static const char damaged[] = "is damaged; replace the file";

    if (packed.size > SIZE_LIMIT || packed.size / RATIO_MAX >= packed.bytes.size)
        return damaged;
    size_t size = (size_t)packed.size;
    if (packed.method == METHOD_ZLIB) {
        uLongf got = (uLongf)size;
        int status =
            uncompress(buffer_extend(out, size), &got, packed.bytes.data, (uLong)packed.bytes.size);
        return status == Z_OK && got == size ? NULL : damaged;
    }
#ifdef HAVE_ZSTD
    if (packed.method == METHOD_ZSTD) {
        size_t got =
            ZSTD_decompress(buffer_extend(out, size), size, packed.bytes.data, packed.bytes.size);
        return got == size ? NULL : damaged;
    }
#endif
    return "is compressed in a way that this build cannot read; "
           "run objcopy --decompress-debug-sections on the file";
}

/* The last of that name: in a .dwo file, those before it hold only types. */
static bool find_section(const struct elf *elf, const char *prefix, const char *name,
                         struct elf_section *section)
{
    char *full_name = xformat("%s%s", prefix, name);
    bool found = false;

    for (size_t i = elf->section_count; i-- > 1 && !found;) {
        *section = elf_section_at(elf, i);
        found = strcmp(section->name, full_name) == 0 && section->bytes.size > 0;
    }
    free(full_name);
    return found;
}

struct span debug_section_read(const struct located_file *file, const char *name,
                               struct buffer *storage)
{
    struct elf_section section;
    struct packed packed;

    if (find_section(&file->elf, ".debug_", name, &section)) {
        if (!(section.flags & SECTION_COMPRESSED))
            return section.bytes;
        packed = read_elf_header(&file->elf, section.bytes);
    } else if (find_section(&file->elf, ".zdebug_", name, &section)) {
        packed = read_gnu_header(section.bytes);
    } else {
        return (struct span){0};
    }

    const char *problem = packed.size ? decompress(packed, storage) : NULL;
    if (!problem)
        return buffer_span(storage);
    warn("section %s of %s %s", section.name, file->path ? file->path : "the vDSO", problem);
    return (struct span){0};
}
