/* Thumb's 32-bit instructions. In `word` the first halfword is on top. */
#include "common/machine/arm_decode.h"

enum { ALU_ORR = 2, ALU_ORN = 3, ALU_ADD = 8, ALU_SUB = 13 };

static uint32_t split_immediate(uint32_t word)
{
    return field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
}

/* ThumbExpandImm. */
static uint32_t modified_immediate(uint32_t word)
{
    static const uint32_t repetitions[] = {0x00000001, 0x00010001, 0x01000100, 0x01010101};
    uint32_t encoded = split_immediate(word);

    if (encoded >> 10 == 0)
        return field(encoded, 0, 8) * repetitions[encoded >> 8];
    return rotate_right(0x80 | field(encoded, 0, 7), encoded >> 7);
}

/* From the range check, `cmp index, #last; bhi default`, just before the jump. */
static uint32_t cases_checked_for(const struct code *code, uint32_t position, unsigned index)
{
    enum { LOOK_BACK = 12 };

    for (uint32_t back = 4; back <= LOOK_BACK; back += 2) {
        uint32_t half = code_halfword(code, position - back);
        uint32_t word = half << 16 | code_halfword(code, position - back + 2);
        if (index < 8 && half >> 8 == (0x28 | index))
            return field(half, 0, 8) + 1;
        if ((word & 0xfbff8f00) == (0xf1b00f00 | index << 16))
            return MIN(modified_immediate(word), SWITCH_CASES_MAX) + 1;
    }
    return SWITCH_CASES_MAX;
}

static void decode_dual_or_exclusive(const struct code *code, uint32_t word, uint32_t position,
                                     struct decoded *out)
{
    unsigned rt = field(word, 12, 4), rt2 = field(word, 8, 4), rm = field(word, 0, 4);
    bool is_load = flag(word, 20);
    struct addressing address = {
        .base = field(word, 16, 4),
        .offset = negate_unless(flag(word, 23), 4 * field(word, 0, 8)),
        .offset_first = flag(word, 24),
        .writes_back = flag(word, 21),
    };

    if ((word & 0xfff0ffe0) == 0xe8d0f000) { /* tbb, tbh */
        enum table_form form = flag(word, 4) ? TABLE_HALFWORDS : TABLE_BYTES;
        as_switch(out, address.base == ARM_PC ? form : TABLE_ELSEWHERE, position + 3);
        out->operand = (uint8_t)rm;
        out->value = (int32_t)cases_checked_for(code, position, rm);
    } else if (!address.offset_first && !address.writes_back) { /* ldrex, strex */
        as_clobber(out, is_load ? rt : flag(word, 23) ? rm : rt2);
    } else if (rt == ARM_PC || rt2 == ARM_PC) {
        out->operation = DO_INVALID;
    } else if (address.base == ARM_PC) {
        as_literal(out, thumb_literal_base(position) + address.offset, 8);
        out->clobbers = 1U << rt | 1U << rt2;
    } else {
        as_pair_transfer(out, is_load, rt, rt2, address);
    }
}

static void decode_shifted_register(uint32_t word, struct decoded *out)
{
    unsigned opcode = field(word, 21, 4), rn = field(word, 16, 4), rd = field(word, 8, 4);
    unsigned rm = field(word, 0, 4), shift = field(word, 12, 3) << 2 | field(word, 6, 2);
    bool shifts_left = field(word, 4, 2) == 0;

    if (rd == ARM_PC) /* A comparison. */
        return;
    if (shifts_left && shift == 0 && opcode == ALU_ORR && rn == ARM_PC) /* mov */
        as_arithmetic(out, DO_ADD, rd, rm, 0);
    else if (shifts_left && (opcode == ALU_ADD || opcode == ALU_SUB))
        as_add_register(out, rd, rn, rm, negate_unless(opcode == ALU_ADD, 1U << shift));
    else
        as_clobber(out, rd);
}

static void decode_modified_immediate(uint32_t word, struct decoded *out)
{
    unsigned opcode = field(word, 21, 4), rn = field(word, 16, 4), rd = field(word, 8, 4);
    uint32_t immediate = modified_immediate(word);

    if (rd == ARM_PC && opcode == ALU_SUB)
        as_arithmetic(out, DO_COMPARE, 0, rn, immediate);
    if (rd == ARM_PC) /* A comparison. */
        return;
    if (opcode == ALU_ADD || opcode == ALU_SUB)
        as_arithmetic(out, DO_ADD, rd, rn, negate_unless(opcode == ALU_ADD, immediate));
    else if (rn == ARM_PC && (opcode == ALU_ORR || opcode == ALU_ORN)) /* mov, mvn */
        as_arithmetic(out, DO_CONSTANT, rd, 0, opcode == ALU_ORR ? immediate : ~immediate);
    else
        as_clobber(out, rd);
}

static void decode_plain_immediate(uint32_t word, struct decoded *out)
{
    enum { ADDW = 0, MOVW = 4, SUBW = 10, MOVT = 12 };
    unsigned opcode = field(word, 20, 5), rn = field(word, 16, 4), rd = field(word, 8, 4);

    if (opcode == ADDW || opcode == SUBW)
        as_arithmetic(out, DO_ADD, rd, rn, negate_unless(opcode == ADDW, split_immediate(word)));
    else if (opcode == MOVW || opcode == MOVT)
        as_arithmetic(out, opcode == MOVW ? DO_CONSTANT : DO_SET_HIGH_HALF, rd, 0,
                      rn << 12 | split_immediate(word));
    else
        as_clobber(out, rd);
}

static void decode_branch(uint32_t word, uint32_t position, struct decoded *out)
{
    uint32_t sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1);
    uint32_t low = field(word, 0, 11) << 1;
    uint32_t far = sign_extend(sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
                                   field(word, 16, 10) << 12 | low,
                               25);

    if (flag(word, 12)) {
        as_jump(out, flag(word, 14) ? DO_CALL : DO_JUMP, position + 4 + far);
    } else if (flag(word, 14)) { /* blx */
        as_jump(out, flag(word, 0) ? DO_INVALID : DO_CALL, thumb_literal_base(position) + far);
    } else if (field(word, 22, 4) < ALWAYS) {
        uint32_t near = sign << 20 | j2 << 19 | j1 << 18 | field(word, 16, 6) << 12 | low;
        as_jump(out, DO_JUMP, position + 4 + sign_extend(near, 21));
        out->condition = (uint8_t)field(word, 22, 4);
    } else if (sign) { /* udf, smc */
        out->operation = DO_INVALID;
    } else if (field(word, 21, 2) == 3) { /* mrs */
        as_clobber(out, field(word, 8, 4));
    }
}

static void decode_transfer(const struct code *code, uint32_t word, uint32_t position,
                            struct decoded *out)
{
    unsigned rt = field(word, 12, 4), size = 1U << field(word, 21, 2);
    bool is_load = flag(word, 20), is_word = size == 4, has_long_offset = flag(word, 23);
    struct addressing address = {field(word, 16, 4), field(word, 0, 12), .offset_first = true};

    if (size > 4 || (!is_load && (rt == ARM_PC || address.base == ARM_PC))) {
        out->operation = DO_INVALID;
    } else if (address.base == ARM_PC) {
        uint32_t at = thumb_literal_base(position) + negate_unless(has_long_offset, address.offset);
        if (is_word)
            as_word_literal(out, code, rt, at);
        else if (rt != ARM_PC) /* Else a preload. */
            as_literal(out, at, size);
    } else if (!has_long_offset && !flag(word, 11)) { /* With an index. */
        if (is_word && rt == ARM_PC)
            as_switch(out, TABLE_ADDRESSES, thumb_literal_base(position + 2));
    } else if (is_word && rt == ARM_PC && address.base == ARM_IP) {
        out->operation = DO_JUMP_STUB;
    } else {
        if (!has_long_offset) {
            address.offset = negate_unless(flag(word, 9), field(word, 0, 8));
            address.offset_first = flag(word, 10);
            address.writes_back = flag(word, 8);
        }
        as_transfer(out, is_load, (uint32_t)is_word << rt, address);
    }
    if (is_load && !out->registers && out->operation != DO_CONSTANT)
        as_clobber(out, rt);
}

void decode_thumb_wide(const struct code *code, uint32_t position, struct decoded *out)
{
    uint32_t word = rotate_right(code_word(code, position), 16), top = word >> 24;

    if (top <= 0xe9 && flag(word, 22))
        decode_dual_or_exclusive(code, word, position, out);
    else if (top <= 0xe9 && flag(word, 24) != flag(word, 23))
        decode_multiple(word, out);
    else if (top <= 0xe9)
        out->operation = DO_INVALID;
    else if (top <= 0xeb)
        decode_shifted_register(word, out);
    else if ((top & 0xef) == 0xef)
        return; /* NEON arithmetic. */
    else if ((top & 0xec) == 0xec)
        decode_coprocessor(word, thumb_literal_base(position), out);
    else if (top <= 0xf7 && flag(word, 15))
        decode_branch(word, position, out);
    else if (top <= 0xf7 && flag(word, 25))
        decode_plain_immediate(word, out);
    else if (top <= 0xf7)
        decode_modified_immediate(word, out);
    else if (top == 0xf9 && !flag(word, 20))
        decode_vector_transfer(word, out);
    else if (top <= 0xf9)
        decode_transfer(code, word, position, out);
    else if (word >> 23 == 0xfb8 >> 3) /* Long multiplications and divisions. */
        out->clobbers = 1U << field(word, 12, 4) | 1U << field(word, 8, 4);
    else
        as_clobber(out, field(word, 8, 4));
}
