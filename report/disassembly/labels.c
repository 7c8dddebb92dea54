/* objdump names an address after the nearest symbol that it has. In a stripped file that is some
 * other function, and in an excerpt it is nothing of use. So the labels are ours. */
#include <inttypes.h>

#include "common/text.h"
#include "report/disassembly/draft.h"
#include "report/disassembly/objdump_listing.h"

enum { MNEMONIC_WIDTH = 7, LONGEST_REPEATED_NAME = 32 };

struct labeller {
    struct drafts *drafts;
    KEY_MAP(struct named_place) places; /* By binary and location. */
    struct buffer text;
};

static bool lies_inside(const struct draft *draft, uint64_t address)
{
    return address >= draft->function->address && address < draft->end;
}

static bool branches_outside(const struct draft *draft, const struct instruction *instruction)
{
    /* In a module, such a branch has yet to be relocated. */
    return instruction->branch.has_target && !lies_inside(draft, instruction->branch.target) &&
           draft->files.code->elf.type != ELF_RELOCATABLE;
}

static uint32_t place_of(struct labeller *labeller, const struct draft *draft, uint64_t address)
{
    uint64_t location = address + draft->location_bias;
    key_map_add(&labeller->places, draft->binary->id, location,
                (struct named_place){.binary = draft->binary->id, .location = location});
    return labeller->places.latest;
}

/* With the operands in one column, and single spaces between them. */
static void put_spaced(struct buffer *out, struct span text)
{
    while (text.size) {
        bool after_mnemonic = out->size && text_find(buffer_span(out), ' ') == out->size;
        if (text_take_blanks(&text)) {
            int padding =
                after_mnemonic && out->size < MNEMONIC_WIDTH ? MNEMONIC_WIDTH - (int)out->size : 0;
            buffer_format(out, "%*s ", padding, "");
        }
        struct span word = text_take_word(&text);
        buffer_put(out, word.data, word.size);
    }
}

static void put_label(struct buffer *out, const char *name, uint64_t offset)
{
    if (offset || !name[0])
        buffer_format(out, " <%s+0x%" PRIx64 ">", name, offset);
    else
        buffer_format(out, " <%s>", name);
}

static void put_own_label(struct buffer *out, const struct function *function, uint64_t address)
{
    bool is_short = function->named && strlen(function->name) <= LONGEST_REPEATED_NAME;
    uint64_t offset = address - function->address;
    put_label(out, is_short || !offset ? function->name : "", offset);
}

/* LLVM puts a comment behind an ARM branch. */
static size_t end_of_operands(struct span text)
{
    size_t end = text_find(text, '@');
    while (end && (text.data[end - 1] == ' ' || text.data[end - 1] == '\t'))
        end--;
    return end;
}

static void rewrite(struct labeller *labeller, const struct draft *draft,
                    struct instruction *instruction)
{
    struct buffer *out = &labeller->text;
    struct span text = text_of(instruction->text);
    struct objdump_label label;
    bool has_label = objdump_find_label(text, &label);
    if (!has_label) {
        size_t end = end_of_operands(text);
        label = (struct objdump_label){instruction->branch.target, end, end};
    }

    const struct named_place *place = NULL;
    if (branches_outside(draft, instruction) && label.address == instruction->branch.target) {
        uint32_t id = place_of(labeller, draft, label.address);
        place = &labeller->places.items[id];
    }

    out->size = 0;
    put_spaced(out, span_part(text, 0, label.start));
    if ((has_label || instruction->branch.has_target) && lies_inside(draft, label.address))
        put_own_label(out, draft->function, label.address);
    else if (place && place->name)
        put_label(out, place->name, place->offset);
    else if (draft->labels_are_true)
        buffer_put(out, text.data + label.start, label.end - label.start);
    put_spaced(out, span_from(text, label.end));
    instruction->text = arena_copy(&labeller->drafts->listings->storage, out->data, out->size);
}

void drafts_label(struct drafts *drafts)
{
    struct labeller labeller = {.drafts = drafts};

    vec_for_each (struct draft, draft, &drafts->all)
        vec_for_each (struct instruction, instruction, &draft->listing->instructions)
            if (branches_outside(draft, instruction))
                place_of(&labeller, draft, instruction->branch.target);
    if (labeller.places.count)
        namer_name_places(drafts->from.namer, labeller.places.items, labeller.places.count);

    vec_for_each (struct draft, draft, &drafts->all)
        vec_for_each (struct instruction, instruction, &draft->listing->instructions)
            rewrite(&labeller, draft, instruction);

    key_map_deinit(&labeller.places);
    buffer_deinit(&labeller.text);
}
