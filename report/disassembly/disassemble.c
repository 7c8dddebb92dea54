#include <errno.h>
#include <inttypes.h>

#include "common/machine/table.h"
#include "common/memory.h"
#include "report/binaries/elf_traits.h"
#include "report/disassembly/arm/layout.h"
#include "report/disassembly/draft.h"
#include "report/disassembly/excerpt.h"
#include "report/disassembly/objdump_listing.h"
#include "report/host/device_paths.h"
#include "report/symbols/tools/tool_batch.h"

/* Up to these, objdump reads the binary itself, once for each function: it can then name the data
 * that the code refers to. Beyond them, reading its symbols each time would take too long. */
enum { FEW_FUNCTIONS = 16, SMALL_FILE = 16 << 20 };

/* What one run of objdump lists. */
struct run_order {
    struct draft *drafts;
    size_t count;
    char *excerpt_path; /* NULL if it reads the binary itself. */
};

struct disassembler {
    struct drafts *drafts;
    struct tool_batch batch;
    VEC(struct run_order *) orders;
};

/* From the function's start to the draft's end, as far as the file has them. */
static struct span bytes_of(const struct draft *draft)
{
    const struct elf *elf = &draft->files.code->elf;
    uint64_t start = draft->function->address;

    struct elf_section text;
    struct span bytes = elf_bytes_at(elf, start);
    if (elf->type == ELF_RELOCATABLE && elf_find_section(elf, ".text", &text))
        bytes = span_from(text.bytes, start);
    bytes.size = (size_t)MIN(bytes.size, draft->end - start);
    return bytes;
}

/* Frees `problem`. */
static void give_up_all(struct disassembler *disassembler, struct draft *drafts, size_t count,
                        char *problem)
{
    for (size_t i = 0; i < count; i++)
        drafts_give_up(disassembler->drafts, drafts[i].listing, xstrdup(problem));
    free(problem);
}

static void begin_order(struct disassembler *disassembler, const struct tool *objdump,
                        struct run_order wanted)
{
    struct run_order *order = xmalloc(sizeof *order);
    *order = wanted;
    vec_push(&disassembler->orders, order);

    tool_batch_add(&disassembler->batch, objdump, order);
    tool_batch_argument(&disassembler->batch, "-d");
    tool_batch_argument(&disassembler->batch, "-z"); /* Or a run of zeros is left out. */
    const char *features = machine_of_elf(wanted.drafts->files.code->elf.machine)->llvm_features;
    if (features && strstr(path_last_part(objdump->words.items[0]), "llvm"))
        tool_batch_argument(&disassembler->batch, "--mattr=%s", features);
}

static void order_from_file(struct disassembler *disassembler, const struct tool *objdump,
                            struct draft *draft)
{
    struct tool_batch *batch = &disassembler->batch;
    begin_order(disassembler, objdump, (struct run_order){draft, 1, NULL});
    tool_batch_argument(batch, "-C");
    tool_batch_argument(batch, "--start-address=0x%" PRIx64, draft->function->address);
    tool_batch_argument(batch, "--stop-address=0x%" PRIx64, draft->end);
    tool_batch_file(batch, draft->files.code->path);
    draft->labels_are_true = elf_has_all_symbols(&draft->files.code->elf);
}

static void order_from_excerpt(struct disassembler *disassembler, const struct tool *objdump,
                               struct draft *drafts, const struct code_piece *pieces, size_t count)
{
    struct buffer excerpt = {0};
    excerpt_write(&excerpt, &drafts->files.code->elf, pieces, count);
    char *path = host_write_temporary(buffer_span(&excerpt));
    if (path) {
        begin_order(disassembler, objdump, (struct run_order){drafts, count, path});
        tool_batch_file(&disassembler->batch, path);
    } else {
        give_up_all(disassembler, drafts, count,
                    xformat("cannot write a temporary file: %s; set TMPDIR", strerror(errno)));
    }
    buffer_deinit(&excerpt);
}

/* One for each draft, for the caller to free with their regions. */
static struct code_piece *cut_pieces(const struct draft *drafts, size_t count)
{
    struct code_piece *pieces = xcalloc(count, sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct code_piece){drafts[i].function->address, bytes_of(&drafts[i]), {0}};

    if (machine_of_elf(drafts->files.code->elf.machine)->mapping_symbol) {
        struct arm_layout layout;
        arm_layout_init(&layout, drafts->files);
        for (size_t i = 0; i < count; i++)
            arm_layout_describe(&layout, &pieces[i], drafts[i].sampled.items,
                                drafts[i].sampled.count, &drafts[i].listing->table_jumps);
        arm_layout_deinit(&layout);
    }
    return pieces;
}

static bool needs_mapping_symbols(const struct code_piece *piece)
{
    vec_for_each (const struct region, region, &piece->regions)
        if (region->content != CONTENT_A64)
            return true;
    return false;
}

static bool can_use_file_itself(const struct draft *drafts, const struct code_piece *pieces,
                                size_t count)
{
    const struct located_file *file = drafts->files.code;
    /* A file without sections may be beyond objdump, unless that has found the names in it. */
    bool has_exports = elf_symbols(&file->elf, SECTION_DYNSYM).count; /* Those we read ourselves. */
    bool is_readable = file->elf.section_count != 0;
    for (size_t i = 0; i < count; i++) {
        if (needs_mapping_symbols(&pieces[i]))
            return false;
        is_readable |= drafts[i].function->named && drafts->files.debug == file && !has_exports;
    }
    return file->path && is_readable && file->elf.type != ELF_RELOCATABLE &&
           count <= FEW_FUNCTIONS && file->elf.image.size <= SMALL_FILE;
}

static void order_binary(struct disassembler *disassembler, struct draft *drafts, size_t count)
{
    struct toolbox *toolbox = disassembler->drafts->toolbox;
    uint16_t machine = drafts->files.code->elf.machine;
    const struct tool *objdump = toolbox_find(toolbox, TOOL_OBJDUMP, machine);
    if (!objdump) {
        give_up_all(disassembler, drafts, count,
                    toolbox_describe_absence(toolbox, TOOL_OBJDUMP, machine));
        return;
    }

    struct code_piece *pieces = cut_pieces(drafts, count);
    if (can_use_file_itself(drafts, pieces, count)) {
        for (size_t i = 0; i < count; i++)
            order_from_file(disassembler, objdump, &drafts[i]);
    } else {
        for (size_t i = 0; i < count; i += EXCERPT_MOST_PIECES)
            order_from_excerpt(disassembler, objdump, drafts + i, pieces + i,
                               MIN(count - i, EXCERPT_MOST_PIECES));
    }
    for (size_t i = 0; i < count; i++)
        vec_deinit(&pieces[i].regions);
    free(pieces);
}

static void add_instruction(struct drafts *drafts, struct draft *draft,
                            const struct objdump_row *row)
{
    struct listing *listing = draft->listing;
    bool in_order =
        !listing->instructions.count || row->address > vec_last(&listing->instructions)->address;
    if (!in_order || row->address < draft->function->address || row->address >= draft->end)
        return;

    vec_push(&listing->instructions,
             (struct instruction){
                 .address = row->address,
                 .text = arena_copy(&drafts->listings->storage, row->text.data, row->text.size),
                 .is_data = row->is_data,
                 .branch = branch_of(draft->files.code->elf.machine, row->text),
             });
}

static void take_instructions(void *context, void *subject, const struct host_tool *result)
{
    struct drafts *drafts = context;
    struct run_order *order = subject;

    struct span output = buffer_span(&result->output);
    for (struct objdump_row row = {0}; objdump_take_instruction(&output, &row);) {
        size_t index = order->excerpt_path ? excerpt_piece_of_section(row.section) : 0;
        if (index < order->count)
            add_instruction(drafts, &order->drafts[index], &row);
    }

    for (struct draft *draft = order->drafts; draft < order->drafts + order->count; draft++) {
        if (draft->listing->instructions.count)
            continue;
        char *failure = tool_describe_failure(result);
        char *remedy = toolbox_remedy(TOOL_OBJDUMP, draft->files.code->elf.machine);
        drafts_give_up(drafts, draft->listing, xformat("%s; %s", failure, remedy));
        free(failure);
        free(remedy);
    }
}

void drafts_disassemble(struct drafts *drafts)
{
    struct disassembler disassembler = {.drafts = drafts};
    for (size_t first = 0, count; first < drafts->all.count; first += count) {
        count = drafts_of_binary(drafts, first);
        order_binary(&disassembler, &drafts->all.items[first], count);
    }
    tool_batch_run(&disassembler.batch, "disassembling", take_instructions, drafts);

    vec_for_each (struct run_order *, order, &disassembler.orders) {
        if ((*order)->excerpt_path)
            host_remove((*order)->excerpt_path);
        free((*order)->excerpt_path);
        free(*order);
    }
    vec_deinit(&disassembler.orders);
}
