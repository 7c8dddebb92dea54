/* docs/file-format.md fixes these hashes: recordings hold them. */
#include "common/identity.h"

enum { TAG_SIZE = 4, LAYOUT_AT = 4, CODE_AT = 8, NAMES_AT = 16, PIECES = 32, PIECE_SIZE = 32768 };

static const char tags[][TAG_SIZE + 1] = {
    [IDENTITY_CODE] = "code", [IDENTITY_UNCHECKED] = "path", [IDENTITY_UNKNOWN] = "none"};

enum identity_kind identity_kind(const struct build_id *id)
{
    for (unsigned kind = IDENTITY_CODE; kind < COUNT_OF(tags); kind++)
        if (id->size == BUILD_ID_MAX && memcmp(id->bytes, tags[kind], TAG_SIZE) == 0)
            return (enum identity_kind)kind;
    return id->size ? IDENTITY_BUILD_ID : IDENTITY_UNSTATED;
}

struct build_id identity_lacking(enum identity_kind kind)
{
    struct build_id id = {.size = BUILD_ID_MAX};
    memcpy(id.bytes, tags[kind], TAG_SIZE);
    return id;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Of more than a megabyte it takes evenly spaced pieces, since a device reads them from flash while
 * samples wait. Code that moves changes the calls in all of them. */
static uint64_t mix_bytes(uint64_t hash, struct span bytes)
{
    size_t step = MAX(bytes.size / PIECES, PIECE_SIZE);

    for (size_t at = 0; at < bytes.size; at += step) {
        struct span piece = {bytes.data + at, MIN(bytes.size - at, PIECE_SIZE)};
        struct cursor c = cursor_over(piece, machine_is_big_endian());
        while (cursor_left(&c))
            hash = mix(hash, cursor_left(&c) >= 8 ? cursor_u64(&c) : cursor_u8(&c));
    }
    return mix(hash, bytes.size);
}

/* All that a debug-only file still says of the code. */
static uint64_t hash_layout(const struct elf *elf)
{
    struct elf_segment code = elf_code_segment(elf);
    return mix(mix(mix(elf->machine, elf->entry), code.address), code.memory_size);
}

/* For a file without section headers. Stripping rewrites the headers that the segment may hold. */
static uint64_t hash_segment(const struct elf *elf)
{
    struct elf_segment code = elf_code_segment(elf);
    uint64_t headers = (elf->is_64 ? 64 : 52) + elf->segment_table.size;
    uint64_t skip = headers - MIN(code.offset, headers);
    return mix_bytes(code.address,
                     span_part(elf->image, code.offset + skip, code.file_size - skip));
}

/* .text alone, because an installer may rewrite the library path beside it. */
static uint64_t hash_code(const struct elf *elf)
{
    struct elf_section text;
    return elf_find_section(elf, ".text", &text) ? mix_bytes(text.address, text.bytes)
                                                 : hash_segment(elf);
}

/* It keeps apart builds whose functions were only renamed. Stripping changes it. */
static uint64_t hash_names(const struct elf *elf)
{
    struct elf_symbols all = elf_symbols(elf, SECTION_SYMTAB);
    struct span names = all.count ? all.names : elf_symbols(elf, SECTION_DYNSYM).names;
    return mix_bytes(0, names);
}

static void put(struct build_id *id, size_t from, size_t to, uint64_t hash)
{
    for (; from < to; from++, hash >>= 8)
        id->bytes[from] = (uint8_t)hash;
}

static bool holds(const struct build_id *id, size_t from, size_t to, uint64_t hash)
{
    struct build_id other = *id;
    put(&other, from, to, hash);
    return build_id_equal(id, &other);
}

struct build_id identity_key(const struct build_id *id)
{
    struct build_id key = *id;
    if (identity_kind(id) == IDENTITY_CODE)
        put(&key, CODE_AT, BUILD_ID_MAX, 0);
    return key;
}

struct build_id identity_key_of(const struct elf *elf)
{
    struct build_id id = elf_build_id(elf);
    if (!id.size) {
        id = identity_lacking(IDENTITY_CODE);
        put(&id, LAYOUT_AT, CODE_AT, hash_layout(elf));
    }
    return id;
}

struct build_id identity_of(const struct elf *elf)
{
    struct build_id id = identity_key_of(elf);
    if (identity_kind(&id) == IDENTITY_CODE) {
        put(&id, CODE_AT, NAMES_AT, hash_code(elf));
        put(&id, NAMES_AT, BUILD_ID_MAX, hash_names(elf));
    }
    return id;
}

bool identity_fits(const struct build_id *id, const struct elf *elf)
{
    struct build_id own = elf_build_id(elf);

    if (identity_kind(id) != IDENTITY_CODE)
        return own.size && build_id_equal(id, &own);
    if (!elf_has_instructions(elf))
        return holds(id, LAYOUT_AT, CODE_AT, hash_layout(elf));
    return holds(id, CODE_AT, NAMES_AT, hash_code(elf)) ||
           holds(id, CODE_AT, NAMES_AT, hash_segment(elf));
}
