#include "report/disassembly/objdump_listing.h"

#include "common/text.h"

/* Raw bytes are groups of hex digits. So is `fadd`, but no space follows a mnemonic. */
static bool is_raw_bytes(struct span field)
{
    bool has_space = text_find(field, ' ') < field.size;
    uint64_t value;
    while (field.size) {
        size_t digits = text_take_hex(&field, &value);
        if (!digits || digits % 2)
            return false;
        text_take_blanks(&field);
        if (digits == 8)
            has_space = true;
    }
    return has_space;
}

static bool is_data(struct span text)
{
    static const char *const directives[] = {".word", ".short", ".byte", ".long", ".inst", NULL};
    return text_fits_any(text, text_starts_with, directives);
}

bool objdump_take_instruction(struct span *output, struct objdump_row *row)
{
    for (struct span line; text_take_line(output, &line);) {
        if (text_take_prefix(&line, "Disassembly of section "))
            row->section = text_take_until(&line, ':');

        text_take_blanks(&line);
        if (!text_take_hex(&line, &row->address) || !text_take_prefix(&line, ":") ||
            !text_take_blanks(&line))
            continue;
        struct span behind = line;
        if (is_raw_bytes(text_take_until(&behind, '\t')))
            line = behind;

        text_take_blanks(&line);
        while (text_ends_with(line, " ") || text_ends_with(line, "\t"))
            line.size--;
        /* Without text, it is the rest of a long instruction's bytes. */
        if (line.size && !text_starts_with(line, "file format ")) {
            row->text = line;
            row->is_data = is_data(line);
            return true;
        }
    }
    return false;
}

bool objdump_find_label(struct span text, struct objdump_label *label)
{
    size_t open = text_find(text, '<'), close = text_find_last(text, '>');
    if (open < 2 || close <= open || close == text.size || text.data[open - 1] != ' ')
        return false;

    size_t first = open - 1;
    while (first && !strchr(" \t(,#", text.data[first - 1]))
        first--;
    struct span number = span_part(text, first, open - 1 - first);
    *label = (struct objdump_label){.start = open - 1, .end = close + 1};
    return text_take_hex(&number, &label->address) && !number.size;
}
