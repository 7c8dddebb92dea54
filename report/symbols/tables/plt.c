#include "report/symbols/tables/plt.h"

#include "common/containers/key_set.h"
#include "common/text.h"

/* Code being decoded: `address` is that of `start`. Instructions are little-endian, also in a
 * big-endian ARM program. */
struct stub_code {
    struct cursor c;
    const uint8_t *start;
    uint64_t address, got;
};

struct stub {
    uint64_t address, limit;
};

struct stubs {
    struct key_set slots;
    VEC(struct stub) of_slot; /* Beside the slots. */
};

static uint64_t next_address(const struct stub_code *code)
{
    return code->address + (uint64_t)(code->c.at - code->start);
}

/* Steps over the next word if it is `pattern`, in the bits of `mask`. */
static bool take_word(struct stub_code *code, uint32_t mask, uint32_t pattern, uint32_t *word)
{
    struct cursor ahead = code->c;
    *word = cursor_u32(&ahead);
    if (ahead.overrun || (*word & mask) != pattern)
        return false;
    code->c = ahead;
    return true;
}

static uint32_t arm_immediate(uint32_t word)
{
    uint32_t value = word & 0xff, rotation = (word >> 8 & 15) * 2;
    return rotation ? value >> rotation | value << (32 - rotation) : value;
}

static bool decode_arm(struct stub_code *code, uint64_t *slot)
{
    uint32_t word;
    take_word(code, 0xffff, 0x4778, &word); /* bx pc, for callers in Thumb state. */
    uint32_t pc = (uint32_t)next_address(code) + 8;

    if (take_word(code, UINT32_MAX, 0xe59fc004, &word)) { /* ldr ip, [pc, #4]: lld's long form. */
        cursor_skip(&code->c, 8);
        *slot = (uint32_t)(pc + 4 + cursor_u32(&code->c));
        return true;
    }
    if (!take_word(code, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, #N */
        return false;
    uint32_t sum = pc + arm_immediate(word);
    while (take_word(code, 0xfffff000, 0xe28cc000, &word)) /* add ip, ip, #N */
        sum += arm_immediate(word);
    if (!take_word(code, 0xfffff000, 0xe5bcf000, &word)) /* ldr pc, [ip, #N]! */
        return false;
    *slot = (uint32_t)(sum + (word & 0xfff));
    return true;
}

static bool decode_aarch64(struct stub_code *code, uint64_t *slot)
{
    uint32_t page, load;
    take_word(code, UINT32_MAX, 0xd503245f, &page); /* bti c */
    uint64_t pc = next_address(code);
    if (!take_word(code, 0x9f00001f, 0x90000010, &page) || /* adrp x16, PAGE */
        !take_word(code, 0xffc003ff, 0xf9400211, &load))   /* ldr x17, [x16, #N] */
        return false;

    uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
    pages = (pages ^ BIT(20)) - BIT(20);
    *slot = (pc & ~UINT64_C(0xfff)) + (pages << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
    return true;
}

/* Returns the ModRM byte of `jmp *DISPLACEMENT`, or 0. */
static uint8_t take_x86_jump(struct stub_code *code, uint64_t *displacement)
{
    uint32_t word;
    take_word(code, 0xfeffffff, 0xfa1e0ff3, &word); /* endbr64 or endbr32 */
    uint8_t opcode = cursor_u8(&code->c);
    if (opcode == 0xf2) /* bnd */
        opcode = cursor_u8(&code->c);
    uint8_t form = cursor_u8(&code->c);
    *displacement = (uint64_t)(int32_t)cursor_u32(&code->c);
    return opcode == 0xff ? form : 0;
}

static bool decode_x86_64(struct stub_code *code, uint64_t *slot)
{
    uint8_t form = take_x86_jump(code, slot);
    *slot += next_address(code);
    return form == 0x25;
}

static bool decode_386(struct stub_code *code, uint64_t *slot)
{
    uint8_t form = take_x86_jump(code, slot);
    *slot = (uint32_t)(*slot + (form == 0xa3 ? code->got : 0)); /* Relative to %ebx, or absolute. */
    return form == 0xa3 || form == 0x25;
}

static const struct stub_format {
    uint16_t machine;
    uint8_t alignment, longest;
    bool (*decode)(struct stub_code *code, uint64_t *slot);
} stub_formats[] = {
    {ELF_ARM, 4, 20, decode_arm},
    {ELF_AARCH64, 4, 24, decode_aarch64},
    {ELF_X86_64, 8, 16, decode_x86_64},
    {ELF_386, 8, 16, decode_386},
};

static bool is_plt(const struct elf_section *section)
{
    return section->flags & SECTION_EXECUTE &&
           (text_starts_with(text_of(section->name), ".plt") || !strcmp(section->name, ".iplt"));
}

static void find_stubs(const struct elf_section *section, const struct stub_format *format,
                       uint64_t got, struct stubs *stubs)
{
    for (size_t at = 0; at < section->bytes.size;) {
        struct span rest = span_part(section->bytes, at, section->bytes.size - at);
        struct span bytes = {rest.data, MIN(rest.size, format->longest)};
        struct stub_code code = {cursor_over(bytes, machine_is_big_endian()), bytes.data,
                                 section->address + at, got};
        uint64_t slot;
        if (!format->decode(&code, &slot) || code.c.overrun) {
            at += format->alignment;
            continue;
        }
        if (key_set_intern(&stubs->slots, slot, 0) == stubs->of_slot.count)
            vec_push(&stubs->of_slot, (struct stub){code.address, bytes.size});
        at += ALIGN_UP((size_t)(code.c.at - code.start), format->alignment);
    }
}

/* An ifunc's relocation has no symbol, but the address of its resolver, which has the name. */
static const char *name_of_resolver(const struct elf *elf, const struct symbol_table *functions,
                                    uint64_t address)
{
    if (elf->machine == ELF_ARM)
        address &= ~UINT64_C(1);
    const struct symbol *symbol = symbol_table_find(functions, address);
    return symbol && symbol->address == address ? symbol_name(functions, symbol) : "";
}

static void name_stubs(struct plt *plt, const struct elf_section *relocations,
                       const struct stubs *stubs, const struct symbol_table *functions)
{
    const struct elf *elf = plt->elf;
    struct elf_symbols imports = elf_symbols(elf, SECTION_DYNSYM);
    size_t word = elf->is_64 ? 8 : 4;
    struct buffer name = {0};

    for (struct cursor c = cursor_over(relocations->bytes, elf->swap); cursor_left(&c);) {
        uint64_t slot = cursor_uint(&c, word);
        size_t symbol = (size_t)(cursor_uint(&c, word) >> (elf->is_64 ? 32 : 8));
        uint64_t addend = relocations->type == SECTION_RELA ? cursor_uint(&c, word) : 0;
        uint32_t id = key_set_find(&stubs->slots, slot, 0);
        if (id >= stubs->of_slot.count)
            continue;

        if (relocations->type == SECTION_REL) {
            struct cursor contents = cursor_over(elf_bytes_at(elf, slot), elf->swap);
            addend = cursor_uint(&contents, word);
        }
        const char *target = symbol ? elf_symbol_at(elf, &imports, symbol).name
                                    : name_of_resolver(elf, functions, addend);
        if (!target[0])
            continue;
        name.size = 0;
        buffer_format(&name, "%s@plt", target);
        symbol_table_add(&plt->stubs, stubs->of_slot.items[id].address,
                         stubs->of_slot.items[id].limit, buffer_span(&name), TRAIT_UNSIZED);
    }
    buffer_deinit(&name);
}

static void decode(struct plt *plt, const struct stub_format *format,
                   const struct symbol_table *functions)
{
    const struct elf *elf = plt->elf;
    struct elf_section got = {0};
    if (!elf_find_section(elf, ".got.plt", &got))
        elf_find_section(elf, ".got", &got);

    struct stubs stubs = {0};
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (is_plt(&section))
            find_stubs(&section, format, got.address, &stubs);
    }
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if ((section.type == SECTION_REL || section.type == SECTION_RELA) &&
            section.flags & SECTION_ALLOC)
            name_stubs(plt, &section, &stubs, functions);
    }
    symbol_table_finish(&plt->stubs, KEEP_BEST_ALIAS);
    key_set_deinit(&stubs.slots);
    vec_deinit(&stubs.of_slot);
}

void plt_init(struct plt *plt, const struct elf *elf)
{
    *plt = (struct plt){.elf = elf, .start = UINT64_MAX};
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (is_plt(&section)) {
            plt->start = MIN(plt->start, section.address);
            plt->end = MAX(plt->end, section.address + section.size);
        }
    }
}

void plt_deinit(struct plt *plt)
{
    symbol_table_deinit(&plt->stubs);
}

const struct symbol *plt_find(struct plt *plt, const struct symbol_table *functions,
                              uint64_t address)
{
    if (address < plt->start || address >= plt->end)
        return NULL;

    for (size_t i = 0; i < COUNT_OF(stub_formats) && !plt->decoded; i++)
        if (stub_formats[i].machine == plt->elf->machine)
            decode(plt, &stub_formats[i], functions);
    plt->decoded = true;
    return symbol_table_find(&plt->stubs, address);
}
