#include "report/unwind/cfi_expression.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { STACK_MAX = 16 };

struct cfi_stack {
    struct cursor c;
    const struct machine *machine;
    uint64_t pc;
    bool failed;
    size_t depth;
    struct cfi_term stack[STACK_MAX];
};

static struct cfi_term constant(uint64_t value)
{
    return (struct cfi_term){.base = NO_REGISTER, .offset = value};
}

static void push(struct cfi_stack *e, struct cfi_term term)
{
    if (e->depth == STACK_MAX)
        e->failed = true;
    else
        e->stack[e->depth++] = term;
}

static struct cfi_term pop(struct cfi_stack *e)
{
    e->failed |= e->depth == 0;
    return e->depth ? e->stack[--e->depth] : constant(0);
}

static void push_sum(struct cfi_stack *e, struct cfi_term term, uint64_t value)
{
    *(term.indirect ? &term.addend : &term.offset) += value;
    push(e, term);
}

static void push_register(struct cfi_stack *e, uint64_t column)
{
    struct cfi_term term = {.base = machine_dwarf_register(e->machine, column)};

    e->failed |= term.base == NO_REGISTER;
    push_sum(e, term.base == e->machine->pc ? constant(e->pc) : term, (uint64_t)cursor_sleb(&e->c));
}

/* The opcodes alternate between unsigned and signed, for 1, 2, 4 and 8 bytes. */
static void push_fixed_constant(struct cfi_stack *e, unsigned opcode)
{
    size_t size = (size_t)1 << (opcode - OP_CONST1U) / 2;
    push(e, constant(cursor_integer(&e->c, size, opcode & 1)));
}

static uint64_t combine_constants(struct cfi_stack *e, unsigned opcode, uint64_t a, uint64_t b)
{
    switch (opcode) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_MUL:
        return a * b;
    case OP_SHL:
        return b < 64 ? a << b : 0;
    case OP_SHR:
        return b < 64 ? a >> b : 0;
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_GE:
        return (int64_t)a >= (int64_t)b;
    case OP_GT:
        return (int64_t)a > (int64_t)b;
    case OP_LE:
        return (int64_t)a <= (int64_t)b;
    case OP_LT:
        return (int64_t)a < (int64_t)b;
    default:
        e->failed = true;
        return 0;
    }
}

static void apply_to_two(struct cfi_stack *e, unsigned opcode)
{
    struct cfi_term b = pop(e), a = pop(e);
    bool a_is_constant = a.base == NO_REGISTER, b_is_constant = b.base == NO_REGISTER;

    if (opcode == OP_SWAP || opcode == OP_OVER) {
        if (opcode == OP_OVER)
            push(e, a);
        push(e, b);
        push(e, a);
    } else if ((opcode == OP_PLUS || opcode == OP_MINUS) && b_is_constant) {
        push_sum(e, a, opcode == OP_PLUS ? b.offset : 0 - b.offset);
    } else if (opcode == OP_PLUS && a_is_constant) {
        push_sum(e, b, a.offset);
    } else {
        e->failed |= !a_is_constant || !b_is_constant;
        push(e, constant(combine_constants(e, opcode, a.offset, b.offset)));
    }
}

static void apply_to_one(struct cfi_stack *e, unsigned opcode)
{
    struct cfi_term term = pop(e);

    if (opcode == OP_PLUS_UCONST) {
        push_sum(e, term, cursor_uleb(&e->c));
    } else if (opcode == OP_DUP) {
        push(e, term);
        push(e, term);
    } else if (opcode == OP_DEREF) {
        e->failed |= term.indirect || term.base == NO_REGISTER;
        term.indirect = true;
        push(e, term);
    }
}

static void execute(struct cfi_stack *e, unsigned opcode)
{
    if (opcode >= OP_LIT0 && opcode <= OP_LIT31)
        push(e, constant(opcode - OP_LIT0));
    else if (opcode >= OP_CONST1U && opcode <= OP_CONST8S)
        push_fixed_constant(e, opcode);
    else if (opcode == OP_CONSTU || opcode == OP_CONSTS)
        push(e, constant(opcode == OP_CONSTU ? cursor_uleb(&e->c) : (uint64_t)cursor_sleb(&e->c)));
    else if ((opcode >= OP_BREG0 && opcode <= OP_BREG31) || opcode == OP_BREGX)
        push_register(e, opcode == OP_BREGX ? cursor_uleb(&e->c) : opcode - OP_BREG0);
    else if (opcode == OP_DEREF || opcode == OP_DUP || opcode == OP_DROP ||
             opcode == OP_PLUS_UCONST)
        apply_to_one(e, opcode);
    else if (opcode != OP_NOP)
        apply_to_two(e, opcode);
}

bool cfi_evaluate(struct cursor expression, const struct machine *machine, uint64_t pc,
                  const struct cfi_term *first, struct cfi_term *result)
{
    struct cfi_stack e = {.c = expression, .machine = machine, .pc = pc};

    if (first)
        push(&e, *first);
    while (cursor_left(&e.c) && !e.failed)
        execute(&e, cursor_u8(&e.c));
    *result = pop(&e);
    return !e.failed && !e.c.overrun;
}
