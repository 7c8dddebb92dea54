#include "common/identity.h"

#include "common/containers/hash_index.h"

enum identity_kind identity_kind(const struct build_id *id)
{
    if (id->size == BUILD_ID_MAX && memcmp(id->bytes, "code", 4) == 0)
        return IDENTITY_CODE;
    return id->size ? IDENTITY_BUILD_ID : IDENTITY_UNSTATED;
}

static struct build_id identity_of_code(const struct elf *elf)
{
    struct elf_segment code = elf_code_segment(elf);
    struct elf_section text = {0};
    elf_find_section(elf, ".text", &text);
    uint64_t layout[] = {elf->machine, elf->entry, code.address, code.memory_size};
    uint32_t words[BUILD_ID_MAX / 4] = {load_u32("code"), hash_bytes(layout, sizeof layout),
                                        hash_bytes(text.bytes.data, text.bytes.size)};
    return build_id_from((struct span){(const uint8_t *)words, sizeof words});
}

struct build_id identity_of(const struct elf *elf)
{
    return elf_build_id(elf).size ? elf_build_id(elf) : identity_of_code(elf);
}

bool identity_fits(const struct build_id *id, const struct elf *elf)
{
    bool by_code = identity_kind(id) == IDENTITY_CODE;
    struct build_id own = by_code ? identity_of_code(elf) : elf_build_id(elf);
    /* A debug-only file still has the layout. */
    return !memcmp(id->bytes, own.bytes, by_code && !elf_has_instructions(elf) ? 8 : BUILD_ID_MAX);
}
