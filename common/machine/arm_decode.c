#include "common/machine/arm_decode.h"

enum { ALU_SUB = 2, ALU_ADD = 4, ALU_CMP = 10, ALU_MOV = 13, ALU_MVN = 15 };

void decode_multiple(uint32_t word, struct decoded *out)
{
    uint32_t registers = field(word, 0, 16), size = 4 * count_bits(registers);
    bool before = flag(word, 24), upwards = flag(word, 23);

    as_arithmetic(out, flag(word, 20) ? DO_LOAD : DO_STORE, 0, field(word, 16, 4),
                  (upwards ? 0 : 0 - size) + (before == upwards ? 4 : 0));
    out->registers = registers;
    out->writeback = flag(word, 21) ? (int32_t)negate_unless(upwards, size) : 0;
    if (!registers || flag(word, 22) || out->source == ARM_PC)
        out->operation = DO_INVALID;
}

void decode_coprocessor(uint32_t word, uint32_t pc, struct decoded *out)
{
    unsigned rn = field(word, 16, 4), rt = field(word, 12, 4);
    uint32_t offset = negate_unless(flag(word, 23), 4 * field(word, 0, 8));
    bool to_core = flag(word, 20);

    if (flag(word, 25)) {
        if (to_core && flag(word, 4) && rt != ARM_PC)
            as_clobber(out, rt); /* vmov, mrc */
    } else if (field(word, 21, 4) == 2) {
        out->clobbers = to_core ? 1U << rt | 1U << rn : 0; /* vmov, mrrc */
    } else if (rn == ARM_PC) {
        as_literal(out, pc + offset, flag(word, 8) ? 8 : 4); /* vldr */
    } else if (flag(word, 21)) {
        as_arithmetic(out, DO_ADD, rn, rn, offset); /* vpush, vpop, vldm, vstm */
    }
}

void decode_vector_transfer(uint32_t word, struct decoded *out)
{
    if (field(word, 0, 4) != ARM_PC)
        as_clobber(out, field(word, 16, 4));
}

static void decode_write_to_pc(const struct code *code, uint32_t word, uint32_t position,
                               struct decoded *out)
{
    out->operand = (uint8_t)field(word, 0, 4);
    if ((word & 0x0fffffff) == 0x01a0f00e) /* mov pc, lr. A tail call would be a bx. */
        as_jump_register(out, ARM_LR);
    else if ((word & 0x0ffffff0) == 0x008ff100) /* add pc, pc, rm, lsl #2 */
        as_switch(out, TABLE_JUMPS, position + 8);
    else if (word == 0xe08ff00c && code_word(code, position - 4) == 0xe59fc000) /* A veneer. */
        out->operation = DO_JUMP_STUB;
    else if ((word & 0x0ffff000) == 0x008ff000) /* add pc, pc, rm: into an unrolled loop */
        as_jump(out, DO_JUMP, position + 8);
    else if ((word & 0x0ff0fff0) == 0x0080f000) /* add pc, rn, rm */
        as_switch(out, TABLE_OFFSETS, position + 4);
    else if ((word & 0x0ff0f000) == 0x0240f000) /* sub pc, rn, #imm: to a kernel helper */
        as_jump_register(out, field(word, 16, 4));
    else
        as_switch(out, TABLE_ELSEWHERE, position + 4);
}

static void decode_data_processing(const struct code *code, uint32_t word, uint32_t position,
                                   struct decoded *out)
{
    unsigned opcode = field(word, 21, 4), rn = field(word, 16, 4), rd = field(word, 12, 4);
    bool is_immediate = flag(word, 25), adds = opcode == ALU_ADD || opcode == ALU_SUB;
    uint32_t immediate = arm_immediate(word);

    if (opcode == ALU_CMP && is_immediate)
        as_arithmetic(out, DO_COMPARE, 0, rn, immediate);
    if (opcode >> 2 == 2) /* tst, teq, cmp, cmn */
        return;
    if (rd == ARM_PC) {
        decode_write_to_pc(code, word, position, out);
    } else if ((word & 0x0fffffff) == 0x01a0e00f) { /* mov lr, pc; then a jump: a call on ARMv4 */
        out->operation = DO_CALL;
        out->size = 8;
    } else if (is_immediate && adds) {
        as_arithmetic(out, DO_ADD, rd, rn, negate_unless(opcode == ALU_ADD, immediate));
    } else if (is_immediate && (opcode == ALU_MOV || opcode == ALU_MVN)) {
        as_arithmetic(out, DO_CONSTANT, rd, 0, opcode == ALU_MOV ? immediate : ~immediate);
    } else if (!is_immediate && opcode == ALU_MOV && field(word, 4, 8) == 0) {
        as_arithmetic(out, DO_ADD, rd, field(word, 0, 4), 0);
    } else if (!is_immediate && adds && field(word, 4, 3) == 0) {
        as_add_register(out, rd, rn, field(word, 0, 4),
                        negate_unless(opcode == ALU_ADD, 1U << field(word, 7, 5)));
    } else {
        as_clobber(out, rd);
    }
}

static void decode_miscellaneous(const struct code *code, uint32_t word, uint32_t position,
                                 struct decoded *out)
{
    unsigned rm = field(word, 0, 4);

    if ((word & 0x0ffffff0) == 0x012fff10) { /* bx */
        as_jump_register(out, rm);
        if (rm == ARM_IP && (code_word(code, position - 4) & 0xfffcfffc) == 0xe08cc00c)
            out->operation = DO_JUMP_STUB;          /* After add ip, pc, ip. */
    } else if ((word & 0x0ffffff0) == 0x012fff30) { /* blx */
        out->operation = DO_CALL;
    } else if ((word & 0x0ff000f0) == 0x01200070) { /* bkpt */
        out->operation = DO_INVALID;
    } else {
        as_clobber(out, field(word, flag(word, 7) ? 16 : 12, 4)); /* smla; clz, mrs, qadd */
    }
}

static struct addressing addressing_of(uint32_t word, uint32_t offset)
{
    return (struct addressing){
        .base = field(word, 16, 4),
        .offset = negate_unless(flag(word, 23), offset),
        .offset_first = flag(word, 24),
        .writes_back = !flag(word, 24) || flag(word, 21),
    };
}

/* Multiplications, exclusive access, and transfers of halfwords and doublewords. */
static void decode_extra(uint32_t word, uint32_t position, struct decoded *out)
{
    unsigned rn = field(word, 16, 4), rt = field(word, 12, 4), form = field(word, 5, 2);

    if (form == 0) {
        if (!flag(word, 24))
            as_clobber(out, rn);
        if (flag(word, 24) || flag(word, 23))
            as_clobber(out, rt);
        return;
    }

    struct addressing address = addressing_of(word, field(word, 8, 4) << 4 | field(word, 0, 4));
    bool is_pair = !flag(word, 20) && form >= 2, is_load = is_pair ? form == 2 : flag(word, 20);
    uint32_t registers = (is_pair ? 3U : 1U) << rt;
    if (registers >> ARM_PC) {
        out->operation = DO_INVALID;
    } else if (!flag(word, 22) || rn == ARM_PC) {
        out->clobbers = (is_load ? registers : 0) | (uint32_t)address.writes_back << rn;
        if (flag(word, 22))
            as_literal(out, position + 8 + address.offset, is_pair ? 8 : 2);
    } else {
        as_transfer(out, is_load, is_pair ? registers : 0, address);
        out->clobbers = is_load && !is_pair ? registers : 0;
    }
}

static void decode_transfer(const struct code *code, uint32_t word, uint32_t position,
                            struct decoded *out)
{
    struct addressing address = addressing_of(word, field(word, 0, 12));
    unsigned rt = field(word, 12, 4);
    bool is_load = flag(word, 20), is_word = !flag(word, 22), is_indexed = flag(word, 25);

    if (is_load && is_word && rt == ARM_PC && is_indexed) {
        as_switch(out, TABLE_ADDRESSES, position + (address.base == ARM_PC ? 8 : 4));
    } else if (is_load && is_word && rt == ARM_PC && address.base == ARM_IP) {
        out->operation = DO_JUMP_STUB;
    } else if (is_indexed) {
        out->clobbers = (uint32_t)is_load << rt | (uint32_t)address.writes_back << address.base;
    } else if (is_load && is_word && address.base == ARM_PC) {
        as_word_literal(out, code, rt, position + 8 + address.offset);
    } else {
        as_transfer(out, is_load, (uint32_t)is_word << rt, address);
        out->clobbers = (uint32_t)(is_load && !is_word) << rt;
        if (is_load && address.base == ARM_PC)
            as_literal(out, position + 8 + address.offset, 1);
    }
}

static void decode_media(uint32_t word, struct decoded *out)
{
    if ((word & 0x0ff000f0) == 0x07f000f0) /* udf */
        out->operation = DO_INVALID;
    else
        as_clobber(out, field(word, field(word, 23, 2) == 2 ? 16 : 12, 4));
}

static void decode_immediate(const struct code *code, uint32_t word, uint32_t position,
                             struct decoded *out)
{
    if ((word & 0x0fb00000) == 0x03000000) /* movw, movt */
        as_arithmetic(out, flag(word, 22) ? DO_SET_HIGH_HALF : DO_CONSTANT, field(word, 12, 4), 0,
                      field(word, 16, 4) << 12 | field(word, 0, 12));
    else
        decode_data_processing(code, word, position, out);
}

void decode_arm(const struct code *code, uint32_t position, struct decoded *out)
{
    uint32_t word = code_word(code, position);
    uint32_t branch_target = position + 8 + 4 * sign_extend(field(word, 0, 24), 24);
    unsigned group = field(word, 25, 3);

    if (word >> 28 == 15) {
        if (group == 5) /* blx */
            as_jump(out, DO_CALL, branch_target + 2 * field(word, 24, 1) + 1);
        else if ((word & 0x0f100000) == 0x04000000)
            decode_vector_transfer(word, out);
        else if (group == 4 || field(word, 24, 4) == 15)
            out->operation = DO_INVALID;
        return;
    }

    out->condition = (uint8_t)(word >> 28);
    if (word == 0) /* Padding. */
        out->operation = DO_INVALID;
    else if (group == 0 && (word & 0x90) == 0x90)
        decode_extra(word, position, out);
    else if (group == 0 && (word & 0x01900000) == 0x01000000)
        decode_miscellaneous(code, word, position, out);
    else if (group <= 1)
        decode_immediate(code, word, position, out);
    else if (group == 3 && flag(word, 4))
        decode_media(word, out);
    else if (group <= 3)
        decode_transfer(code, word, position, out);
    else if (group == 4)
        decode_multiple(word, out);
    else if (group == 5)
        as_jump(out, flag(word, 24) ? DO_CALL : DO_JUMP, branch_target);
    else if (field(word, 24, 4) == 15)
        out->operation = DO_SYSTEM_CALL;
    else
        decode_coprocessor(word, position + 8, out);
}
