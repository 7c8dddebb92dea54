/* Thumb's 16-bit instructions. */
#include "common/machine/arm_decode.h"

static void decode_shift_or_add(uint32_t half, struct decoded *out)
{
    unsigned rd = field(half, 0, 3), rn = field(half, 3, 3), operand = field(half, 6, 3);
    bool adds = !flag(half, 9);

    if (half == 0) /* Padding. */
        out->operation = DO_INVALID;
    else if (half >> 6 == 0) /* movs */
        as_arithmetic(out, DO_ADD, rd, rn, 0);
    else if (half >> 11 == 0) /* lsls, with which Thumb-1 makes the size of a large frame */
        as_add_register(out, rd, rn, rn, (1U << field(half, 6, 5)) - 1);
    else if (half >> 11 != 3)
        as_clobber(out, rd);
    else if (flag(half, 10))
        as_arithmetic(out, DO_ADD, rd, rn, negate_unless(adds, operand));
    else
        as_add_register(out, rd, rn, operand, negate_unless(adds, 1));
}

static void decode_immediate(uint32_t half, struct decoded *out)
{
    enum { MOV, CMP, ADD };
    unsigned opcode = field(half, 11, 2), rd = field(half, 8, 3);

    as_arithmetic(out,
                  opcode == MOV   ? DO_CONSTANT
                  : opcode == CMP ? DO_COMPARE
                                  : DO_ADD,
                  rd, rd, negate_unless(opcode <= ADD, field(half, 0, 8)));
}

static unsigned high_destination(uint32_t half)
{
    return field(half, 7, 1) << 3 | field(half, 0, 3);
}

/* GCC sets the Thumb bit in the target of a computed goto, but not in that of a tail call. */
static bool follows_setting_thumb_bit(const struct code *code, uint32_t position, unsigned rm)
{
    enum { LOOK_BACK = 24 };

    for (uint32_t back = 4; back <= LOOK_BACK; back += 2)
        if ((code_word(code, position - back) & 0xfffffff0) == (0x0001f040 | rm << 24))
            return rm != ARM_LR;
    return false;
}

static void decode_branch_exchange(const struct code *code, uint32_t half, uint32_t position,
                                   struct decoded *out)
{
    uint32_t previous = code_halfword(code, position - 2);
    unsigned rm = field(half, 3, 4);
    bool follows_add = previous >> 8 == 0x44 && high_destination(previous) == rm;

    if (field(half, 0, 3))
        out->operation = DO_INVALID;
    else if (flag(half, 7))
        out->operation = DO_CALL;
    else if (rm == ARM_PC) /* To the ARM code that follows. */
        as_jump(out, DO_JUMP, thumb_literal_base(position));
    else if (follows_add && field(previous, 3, 4) == ARM_PC)
        out->operation = DO_JUMP_STUB;
    else if (follows_add)
        as_switch(out, TABLE_OFFSETS, thumb_literal_base(position));
    else if (follows_setting_thumb_bit(code, position, rm))
        as_switch(out, TABLE_ELSEWHERE, position + 1);
    else
        as_jump_register(out, rm);
}

static void decode_register_operation(const struct code *code, uint32_t half, uint32_t position,
                                      struct decoded *out)
{
    enum { ADD, CMP, MOV, BX };
    enum { COMPARISONS = 1 << 8 | 1 << 10 | 1 << 11 };
    unsigned opcode = field(half, 8, 2), rd = high_destination(half), rm = field(half, 3, 4);

    if (!flag(half, 10)) {
        if (!flag(COMPARISONS, field(half, 6, 4)))
            as_clobber(out, field(half, 0, 3));
    } else if (opcode == BX) {
        decode_branch_exchange(code, half, position, out);
    } else if (opcode == MOV && rd == ARM_PC && rm == ARM_LR) {
        as_jump_register(out, rm);
    } else if (opcode != CMP && rd == ARM_PC) {
        as_switch(out, opcode == MOV ? TABLE_JUMPS : TABLE_ELSEWHERE, position + 1);
    } else if (opcode == MOV) {
        as_arithmetic(out, DO_ADD, rd, rm, 0);
    } else if (opcode == ADD) {
        as_add_register(out, rd, rd, rm, 1);
    }
}

static void decode_list(bool is_load, unsigned base, uint32_t registers, struct decoded *out)
{
    enum { LOAD = 1 << 20, WRITE_BACK = 1 << 21, UPWARDS = 1 << 23, BEFORE = 1 << 24 };
    uint32_t word = base << 16 | registers;

    if (is_load)
        word |= LOAD | UPWARDS | (flag(registers, base) ? 0U : WRITE_BACK);
    else
        word |= WRITE_BACK | (base == ARM_SP ? BEFORE : UPWARDS);
    decode_multiple(word, out);
}

static void decode_miscellaneous(uint32_t half, uint32_t position, struct decoded *out)
{
    uint32_t low_byte = field(half, 0, 8);

    if (half >> 8 == 0xb0) {
        as_arithmetic(out, DO_ADD, ARM_SP, ARM_SP,
                      negate_unless(!flag(half, 7), 4 * field(half, 0, 7)));
    } else if ((half & 0xf500) == 0xb100) { /* cbz, cbnz */
        as_jump(out, DO_JUMP, position + 4 + (field(half, 9, 1) << 6 | field(half, 3, 5) << 1));
        out->condition = IF_REGISTER;
    } else if ((half & 0xf700) == 0xb200) { /* sxth, rev and the like */
        as_clobber(out, field(half, 0, 3));
    } else if ((half & 0xf600) == 0xb400) { /* push, pop */
        bool is_pop = flag(half, 11);
        decode_list(is_pop, ARM_SP, low_byte | field(half, 8, 1) << (is_pop ? ARM_PC : ARM_LR),
                    out);
    } else if (half >> 8 != 0xbf) {
        out->operation = DO_INVALID;
    } else if (field(half, 0, 4)) {
        as_arithmetic(out, DO_IF_THEN, 0, 0, low_byte);
    }
}

static void decode_conditional(uint32_t half, uint32_t position, struct decoded *out)
{
    unsigned condition = field(half, 8, 4);

    if (condition >= ALWAYS) {
        out->operation = condition == ALWAYS ? DO_INVALID : DO_SYSTEM_CALL;
        return;
    }
    as_jump(out, DO_JUMP, position + 4 + 2 * sign_extend(field(half, 0, 8), 8));
    out->condition = (uint8_t)condition;
}

static void decode_word_transfer(uint32_t half, unsigned rt, unsigned base, uint32_t words,
                                 struct decoded *out)
{
    as_transfer(out, flag(half, 11), 1U << rt,
                (struct addressing){.base = base, .offset = 4 * words, .offset_first = true});
}

void decode_thumb(const struct code *code, uint32_t position, struct decoded *out)
{
    uint32_t half = code_halfword(code, position), low_byte = field(half, 0, 8);
    unsigned low_register = field(half, 0, 3), high_register = field(half, 8, 3);

    out->size = 2;
    switch (half >> 12) {
    case 0x0:
    case 0x1:
        decode_shift_or_add(half, out);
        break;
    case 0x2:
    case 0x3:
        decode_immediate(half, out);
        break;
    case 0x4:
        if (flag(half, 11))
            as_word_literal(out, code, high_register, thumb_literal_base(position) + 4 * low_byte);
        else
            decode_register_operation(code, half, position, out);
        break;
    case 0x5: /* Transfers with an index. */
        out->clobbers = (uint32_t)(field(half, 9, 3) >= 3) << low_register;
        break;
    case 0x6:
        decode_word_transfer(half, low_register, field(half, 3, 3), field(half, 6, 5), out);
        break;
    case 0x7: /* Transfers of bytes and halfwords. */
    case 0x8:
        out->clobbers = field(half, 11, 1) << low_register;
        break;
    case 0x9:
        decode_word_transfer(half, high_register, ARM_SP, low_byte, out);
        break;
    case 0xa:
        as_arithmetic(out, DO_ADD, high_register, flag(half, 11) ? ARM_SP : ARM_PC, 4 * low_byte);
        break;
    case 0xb:
        decode_miscellaneous(half, position, out);
        break;
    case 0xc:
        decode_list(flag(half, 11), high_register, low_byte, out);
        break;
    case 0xd:
        decode_conditional(half, position, out);
        break;
    default:
        as_jump(out, DO_JUMP, position + 4 + 2 * sign_extend(field(half, 0, 11), 11));
    }
}
