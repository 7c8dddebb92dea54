#include "report/unwind/cfi_rule.h"

#include "report/unwind/cfi_expression.h"

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,

    /* These hold their first operand in the low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_PACKED_OPERAND = 0x3f,
};

/* Stands for the CFA where an expression starts with it. */
enum { CFA_AS_BASE = REGISTER_COUNT, REMEMBERED_MAX = 8 };

enum cfi_column_kind { UNCHANGED, UNDEFINED, UNSUPPORTED, IN_REGISTER, FROM_CFA, FROM_REGISTER };

struct column {
    uint8_t kind, number;
    int32_t offset;
};

struct cfi_row {
    struct cfi_term cfa;
    struct column columns[REGISTER_COUNT];
};

struct program {
    const struct cfi_table *table;
    const struct cfi_entry *entry;
    const struct machine *machine;
    struct cursor c;
    uint64_t location, address;
    struct cfi_row row, initial;
    size_t remembered_count;
    struct cfi_row remembered[REMEMBERED_MAX];
};

static void set_column(struct program *p, uint64_t column, enum cfi_column_kind kind,
                       uint8_t number, uint64_t offset)
{
    uint8_t index = machine_dwarf_register(p->machine, column);

    if ((int64_t)offset != (int32_t)offset)
        kind = UNSUPPORTED;
    if (index != NO_REGISTER)
        p->row.columns[index] = (struct column){(uint8_t)kind, number, (int32_t)offset};
}

static void restore_column(struct program *p, uint64_t column)
{
    uint8_t index = machine_dwarf_register(p->machine, column);
    if (index != NO_REGISTER)
        p->row.columns[index] = p->initial.columns[index];
}

static uint64_t read_factored(struct program *p, bool is_signed)
{
    uint64_t factor = is_signed ? (uint64_t)cursor_sleb(&p->c) : cursor_uleb(&p->c);
    return factor * (uint64_t)p->entry->data_alignment;
}

/* Has no base if it cannot be evaluated. */
static struct cfi_term read_expression(struct program *p, const struct cfi_term *first)
{
    struct span bytes = cursor_take(&p->c, cursor_uleb(&p->c));
    struct cfi_term term;

    if (!cfi_evaluate(cursor_over(bytes, p->c.swap), p->machine, p->address, first, &term))
        term = (struct cfi_term){.base = NO_REGISTER};
    return term;
}

static void set_column_by_expression(struct program *p, uint64_t column, bool gives_value)
{
    struct cfi_term term = read_expression(p, &(struct cfi_term){.base = CFA_AS_BASE});
    enum cfi_column_kind kind = term.base == CFA_AS_BASE ? FROM_CFA : FROM_REGISTER;

    /* The value that is loaded from a slot is as good as the slot. */
    if (term.base == NO_REGISTER || term.indirect != gives_value || term.addend)
        kind = UNSUPPORTED;
    set_column(p, column, kind, term.base, term.offset);
}

static bool execute_for_column(struct program *p, unsigned opcode, uint64_t column)
{
    switch (opcode) {
    case CFA_OFFSET:
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_column(p, column, FROM_CFA, 0, read_factored(p, opcode == CFA_OFFSET_EXTENDED_SF));
        return true;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        set_column(p, column, FROM_CFA, 0, 0 - read_factored(p, false));
        return true;
    case CFA_RESTORE:
    case CFA_RESTORE_EXTENDED:
        restore_column(p, column);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_column(p, column, opcode == CFA_UNDEFINED ? UNDEFINED : UNCHANGED, 0, 0);
        return true;
    case CFA_REGISTER:
        set_column(p, column, IN_REGISTER, machine_dwarf_register(p->machine, cursor_uleb(&p->c)),
                   0);
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_column(p, column, UNSUPPORTED, 0, read_factored(p, opcode == CFA_VAL_OFFSET_SF));
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        set_column_by_expression(p, column, opcode == CFA_VAL_EXPRESSION);
        return true;
    default:
        return false;
    }
}

static void define_cfa(struct program *p, unsigned opcode)
{
    struct cfi_term *cfa = &p->row.cfa;

    if (opcode != CFA_DEF_CFA_OFFSET && opcode != CFA_DEF_CFA_OFFSET_SF) {
        uint8_t base = machine_dwarf_register(p->machine, cursor_uleb(&p->c));
        *cfa = (struct cfi_term){.base = base, .offset = cfa->offset};
    }
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        cfa->offset = cursor_uleb(&p->c);
    else if (opcode != CFA_DEF_CFA_REGISTER)
        cfa->offset = read_factored(p, true);
}

static bool execute(struct program *p, unsigned opcode)
{
    switch (opcode) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE: /* The walker strips any return address that needs it. */
        return true;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(&p->c);
        return true;
    case CFA_SET_LOC:
        p->location = cfi_table_pointer(p->table, &p->c, p->entry->pointer_encoding);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        p->location +=
            cursor_uint(&p->c, (size_t)1 << (opcode - CFA_ADVANCE_LOC1)) * p->entry->code_alignment;
        return true;
    case CFA_REMEMBER_STATE:
        if (p->remembered_count == REMEMBERED_MAX)
            return false;
        p->remembered[p->remembered_count++] = p->row;
        return true;
    case CFA_RESTORE_STATE:
        if (p->remembered_count == 0)
            return false;
        p->row = p->remembered[--p->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(p, opcode);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        p->row.cfa = read_expression(p, NULL);
        return true;
    default:
        return execute_for_column(p, opcode, cursor_uleb(&p->c));
    }
}

static bool run(struct program *p, struct span instructions)
{
    bool understood = true;

    p->c = cursor_over(instructions, p->table->swap);
    while (understood && cursor_left(&p->c) && p->location <= p->address) {
        unsigned byte = cursor_u8(&p->c), operand = byte & CFA_PACKED_OPERAND;
        if (byte < CFA_ADVANCE_LOC)
            understood = execute(p, byte);
        else if (byte < CFA_OFFSET)
            p->location += operand * p->entry->code_alignment;
        else
            understood = execute_for_column(p, byte - operand, operand);
    }
    return understood && !p->c.overrun;
}

static struct place place_of(const struct cfi_row *row, unsigned number)
{
    struct column column = row->columns[number];

    if (column.kind == UNCHANGED || column.kind == IN_REGISTER)
        return (struct place){PLACE_REGISTER, column.kind == UNCHANGED ? number : column.number};
    if (column.kind == FROM_CFA)
        return (struct place){PLACE_FROM_CFA, column.offset};
    if (column.kind == FROM_REGISTER && column.number == row->cfa.base)
        return (struct place){PLACE_FROM_BASE, column.offset};
    return (struct place){PLACE_LOST, 0};
}

static struct rule rule_of_row(const struct cfi_row *row, const struct cfi_entry *entry,
                               const struct machine *machine)
{
    uint8_t link = machine_dwarf_register(machine, entry->return_column);

    if (link == NO_REGISTER)
        return (struct rule){.kind = RULE_NONE};
    if (row->columns[link].kind == UNDEFINED)
        return (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_TABLE};

    struct rule rule = rule_for_call(TRUST_TABLE, row->cfa.base, (int64_t)row->cfa.offset);
    rule.indirect = row->cfa.indirect;
    rule.addend = (int32_t)row->cfa.addend;
    rule.interrupted = entry->is_signal_frame;
    for (size_t i = 0; i < machine->preserved_count; i++)
        rule_place_register(&rule, machine, i, place_of(row, machine->preserved[i]));
    rule_place_return(&rule, place_of(row, link));
    return rule;
}

struct rule cfi_rule_at(struct cfi_table *table, const struct machine *machine, uint64_t address)
{
    struct cfi_entry entry;

    if (!cfi_table_find(table, address, &entry))
        return (struct rule){.kind = RULE_NONE};

    struct program p = {
        .table = table,
        .entry = &entry,
        .machine = machine,
        .location = entry.start,
        .address = address,
        .row.cfa.base = NO_REGISTER,
    };
    bool understood = run(&p, entry.initial_instructions);
    p.initial = p.row;
    if (!understood || !run(&p, entry.instructions))
        return (struct rule){.kind = RULE_NONE};
    return rule_of_row(&p.row, &entry, machine);
}
