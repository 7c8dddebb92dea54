#include "report/unwind/function_sweep.h"

#include "common/machine/table.h"
#include "common/unwind/code/sweep.h"

/* A place where a function is known to start. In order of precedence. */
struct anchor {
    enum { ANCHOR_COVERED, ANCHOR_SYMBOL, ANCHOR_CALLED, ANCHOR_TABLE } kind;
    uint32_t position; /* With the Thumb bit, for a symbol or a call. */
    uint32_t size;     /* 0 if unknown. */
};

struct division {
    struct code code;
    VEC(struct anchor) anchors;
    VEC(struct anchor) called;
    function_extents *extents;
};

static void add_anchor(struct division *d, struct anchor anchor, uint64_t address, uint64_t size)
{
    anchor.position = code_position(&d->code, address);
    anchor.size = (uint32_t)MIN(size, d->code.bytes.size);
    if (anchor.position != NO_POSITION)
        vec_push(&d->anchors, anchor);
}

static void add_symbols(struct division *d, const struct elf *elf, uint32_t type)
{
    struct elf_symbols symbols = elf_symbols(elf, type);

    for (size_t i = 0; i < symbols.count; i++) {
        struct elf_symbol symbol = elf_symbol_at(elf, &symbols, i);
        if (symbol.section && (symbol.type == SYMBOL_FUNCTION || symbol.type == SYMBOL_IFUNC))
            add_anchor(d, (struct anchor){.kind = ANCHOR_SYMBOL}, symbol.value, symbol.size);
    }
}

static void add_dwarf_entries(struct division *d, struct cfi_table *table)
{
    struct cfi_entry entry;

    for (size_t i = 0, count = cfi_table_count(table); i < count; i++)
        if (cfi_table_entry_at(table, i, &entry))
            add_anchor(d, (struct anchor){.kind = ANCHOR_COVERED}, entry.start,
                       entry.end - entry.start);
}

/* An entry with exception tables is one function, landing pads and all. Others may be several. */
static void add_exidx_entries(struct division *d, const struct exidx_table *table)
{
    for (size_t i = 0; i < exidx_count(table); i++) {
        struct exidx_entry entry = exidx_entry_at(table, i);
        uint64_t next = i + 1 < exidx_count(table) ? exidx_entry_at(table, i + 1).start : 0;
        add_anchor(d, (struct anchor){.kind = ANCHOR_TABLE}, entry.start,
                   entry.has_personality && next > entry.start ? next - entry.start : 0);
    }
}

/* The segment holds data too. Without sections, all of it has to count as code. */
static void add_sections(struct division *d, const struct elf *elf)
{
    for (size_t i = 1; i < elf->section_count; i++) {
        struct elf_section section = elf_section_at(elf, i);
        if (section.flags & SECTION_EXECUTE)
            add_anchor(d, (struct anchor){.kind = ANCHOR_TABLE}, section.address, 0);
        else if (section.flags & SECTION_ALLOC && section.bytes.size)
            add_anchor(d, (struct anchor){.kind = ANCHOR_COVERED}, section.address, section.size);
    }
    if (elf->section_count == 0)
        add_anchor(d, (struct anchor){.kind = ANCHOR_TABLE}, d->code.address, 0);
    add_anchor(d, (struct anchor){.kind = ANCHOR_SYMBOL}, elf->entry, 0);
}

static int compare_anchors(const void *left, const void *right)
{
    const struct anchor *a = left, *b = right;

    if (a->position / 2 != b->position / 2)
        return ORDER(a->position, b->position);
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : ORDER(b->size, a->size);
}

static void note_call(void *context, uint32_t target)
{
    struct division *d = context;

    if (code_holds(&d->code, target, 1))
        vec_push(&d->called, (struct anchor){.kind = ANCHOR_CALLED, .position = target});
}

static void add_extent(struct division *d, uint32_t start, uint32_t end)
{
    vec_push(d->extents, (struct function_extent){
                             .start = d->code.address + (start & ~1U),
                             .end = d->code.address + end,
                             .thumb = start & d->code.machine->thumb_bit,
                         });
}

/* Code that no branch of a function leads to, but which jumps into it, is a part of it: the case of
 * a computed goto, or a landing pad. */
static bool continues_last(const struct division *d, const struct sweep *sweep)
{
    return !sweep->saves_link && sweep->jumps_back != NO_POSITION &&
           d->code.address + sweep->jumps_back > vec_last(d->extents)->start;
}

/* From an anchor up to the next. Returns where it got to. */
static uint32_t divide(struct division *d, struct anchor anchor, uint32_t limit)
{
    struct sweep_options options = {.limit = limit, .visit_call = note_call, .context = d};
    uint32_t start = anchor.position, at = start & ~1U;

    if (anchor.kind == ANCHOR_TABLE)
        start = code_instruction_set(&d->code, at);
    for (bool is_first = true; at < limit; is_first = false) {
        struct sweep sweep = sweep_function(&d->code, start, &options);
        uint32_t end = MIN(sweep_skip_padding(&d->code, MAX(sweep.end, at + 2)), limit);

        if (!is_first && (at - anchor.position < anchor.size || continues_last(d, &sweep)))
            vec_last(d->extents)->end = d->code.address + end;
        else
            add_extent(d, start, end);
        at = end;
        start = code_instruction_set(&d->code, at);
    }
    return at;
}

static void divide_all(struct division *d)
{
    const struct anchor *anchors;
    uint32_t size = (uint32_t)d->code.bytes.size, done = 0;

    vec_sort(&d->anchors, compare_anchors);
    anchors = d->anchors.items;
    for (size_t i = 0, next; i < d->anchors.count; i = next) {
        struct anchor anchor = anchors[i];
        uint32_t at = anchor.position & ~1U;

        /* Calls into the middle of what is known to be one function start nothing. */
        for (next = i + 1; next < d->anchors.count; next++) {
            uint32_t distance = (anchors[next].position & ~1U) - at;
            if (distance == 0)
                anchor.size = MAX(anchor.size, anchors[next].size);
            else if (distance >= anchor.size || anchors[next].kind != ANCHOR_CALLED)
                break;
        }
        uint32_t limit = next < d->anchors.count ? anchors[next].position & ~1U : size;
        if (anchor.kind == ANCHOR_COVERED) {
            at = sweep_skip_padding(&d->code, ALIGN_UP(at + anchor.size, 2));
            anchor = (struct anchor){.kind = ANCHOR_TABLE, .position = MAX(at, done)};
        }
        done = MAX(at, divide(d, anchor, limit));
    }
}

/* The first pass finds the calls, whose targets then keep the second from running two functions
 * together. */
static void sweep_segment(struct division *d, struct unwind_tables *tables)
{
    const struct elf *elf = &tables->files.code->elf;
    size_t count_before = d->extents->count;

    add_sections(d, elf);
    add_symbols(d, elf, SECTION_DYNSYM);
    add_symbols(d, tables->files.debug ? &tables->files.debug->elf : elf, SECTION_SYMTAB);
    add_dwarf_entries(d, &tables->eh_frame);
    add_dwarf_entries(d, unwind_tables_debug_frame(tables));
    add_exidx_entries(d, &tables->exidx);

    divide_all(d);
    vec_for_each (struct anchor, called, &d->called)
        vec_push(&d->anchors, *called);
    d->called.count = 0;
    d->extents->count = count_before;
    divide_all(d);
}

void function_sweep(struct unwind_tables *tables, function_extents *extents)
{
    enum { SEGMENTS_MAX = 4 };
    const struct elf *elf = tables->files.code ? &tables->files.code->elf : NULL;
    unsigned swept = 0;

    if (!elf || !machine_of_elf(elf->machine)->decode)
        return;
    for (size_t i = 0; i < elf->segment_count && swept < SEGMENTS_MAX; i++) {
        struct elf_segment segment = elf_segment_at(elf, i);
        struct division d = {.extents = extents};

        if (segment.type != SEGMENT_LOAD ||
            !code_init(&d.code, machine_of_elf(elf->machine), elf, segment.address) ||
            (extents->count && d.code.address < vec_last(extents)->end))
            continue;
        sweep_segment(&d, tables);
        swept++;
        vec_deinit(&d.anchors);
        vec_deinit(&d.called);
    }
}
