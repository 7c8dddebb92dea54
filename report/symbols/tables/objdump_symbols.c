#include "report/symbols/tables/objdump_symbols.h"

#include "common/containers/blob_set.h"
#include "common/machine/table.h"
#include "common/text.h"
#include "report/symbols/tools/spelling.h"

/* The seven flag columns of a line. */
enum { FLAG_SCOPE = 0, FLAG_WEAK = 1, FLAG_INDIRECT = 4, FLAG_DEBUG = 5, FLAG_TYPE = 6, FLAGS = 7 };

struct symbol_line {
    uint64_t address, size;
    struct span flags, section, name;
};

struct parser {
    const struct elf *elf;
    struct blob_set section_names;
    VEC(uint64_t) section_ends; /* Beside the names; 0 for what is not code. */
    struct buffer name;
};

/* A version column is `  NAME` or ` (NAME)`. A name that follows a single space may open with a
 * bracket too, but "(anonymous namespace)" is two words. */
static void skip_version(struct span *rest)
{
    struct span after = *rest;
    size_t blanks = text_take_blanks(&after);
    struct span word = text_take_word(&after);

    bool hidden = blanks == 1 && text_starts_with(word, "(") && text_ends_with(word, ")");
    if (after.size && (blanks == 2 || hidden))
        *rest = after;
    text_take_blanks(rest);
}

static void skip_visibility(struct span *rest)
{
    static const char *const words[] = {".hidden ", ".protected ", ".internal "};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        text_take_prefix(rest, words[i]);

    /* Other bits of st_other, such as AArch64's mark for vector functions, come as a number. */
    if (text_starts_with(*rest, "0x"))
        text_take_until(rest, ' ');
}

static bool split_line(struct span rest, struct symbol_line *line)
{
    if (text_take_hex(&rest, &line->address) < 8 || !text_take_prefix(&rest, " "))
        return false;
    line->flags = text_take(&rest, FLAGS);
    if (!text_take_prefix(&rest, " "))
        return false;
    line->section = text_take_until(&rest, '\t');
    if (!text_take_hex(&rest, &line->size))
        return false;

    skip_version(&rest);
    skip_visibility(&rest);
    line->name = rest;
    return true;
}

static void index_sections(struct parser *parser)
{
    for (size_t i = 1; i < parser->elf->section_count; i++) {
        struct elf_section section = elf_section_at(parser->elf, i);
        /* A kernel module's sections all start at 0, so only one of them can have addresses. */
        bool placed = parser->elf->type != ELF_RELOCATABLE || strcmp(section.name, ".text") == 0;
        bool is_code = section.flags & SECTION_EXECUTE && placed;
        if (blob_set_intern_text(&parser->section_names, section.name) ==
            parser->section_ends.count)
            vec_push(&parser->section_ends, is_code ? section.address + section.size : 0);
    }
}

/* Where the code that holds this symbol ends: 0 if it lies in no code. */
static uint64_t end_of_code(const struct parser *parser, const struct symbol_line *line)
{
    uint32_t id = blob_set_find(&parser->section_names, line->section.data, line->section.size);
    if (id < parser->section_ends.count)
        return parser->section_ends.items[id];

    /* Without a section header to ask, go by what the line says. */
    bool is_code = line->flags.data[FLAG_TYPE] == 'F' || text_equals(line->section, ".text");
    return is_code && !text_starts_with(line->section, "*") ? UINT64_MAX : 0;
}

/* Drops `@VERSION`. */
static struct span plain_name(struct span name, struct buffer *storage)
{
    size_t at = text_find(name, '@');
    struct span version = span_from(name, at);
    if (at && text_find(version, '/') == version.size && text_find(version, ' ') == version.size)
        name.size = at;
    return spelling_of(name, storage);
}

static void add_symbol(struct parser *parser, struct symbol_line line, struct symbol_table *table)
{
    const uint8_t *flags = line.flags.data;
    bool is_function = flags[FLAG_TYPE] == 'F' || flags[FLAG_INDIRECT] == 'i';
    if (!is_function &&
        (flags[FLAG_TYPE] != ' ' || flags[FLAG_DEBUG] == 'd' || symbol_is_marker(line.name)))
        return;

    /* Whether the Thumb bit is printed depends on the tool and on the symbol's type. */
    line.address = machine_code_address(machine_of_elf(parser->elf->machine), line.address);
    uint64_t end = end_of_code(parser, &line);
    if (!end || (!line.size && line.address >= end))
        return;

    unsigned traits = (flags[FLAG_SCOPE] == 'g' ? TRAIT_GLOBAL : 0U) |
                      (flags[FLAG_WEAK] == 'w' ? TRAIT_WEAK : 0U) |
                      (is_function ? 0U : TRAIT_LABEL) | (line.size ? 0U : TRAIT_UNSIZED);
    symbol_table_add(table, line.address, line.size ? line.size : end - line.address,
                     plain_name(line.name, &parser->name), traits);
}

bool objdump_parse_symbols(struct span text, const struct elf *elf, struct symbol_table *table)
{
    struct parser parser = {.elf = elf};
    index_sections(&parser);

    bool has_heading = false;
    for (struct span row; text_take_line(&text, &row);) {
        struct symbol_line line;
        has_heading |= text_ends_with(row, "SYMBOL TABLE:");
        if (split_line(row, &line))
            add_symbol(&parser, line, table);
    }
    symbol_table_finish(table, KEEP_BEST_ALIAS);

    blob_set_deinit(&parser.section_names);
    vec_deinit(&parser.section_ends);
    buffer_deinit(&parser.name);
    return has_heading || table->symbols.count;
}
