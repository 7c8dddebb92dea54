/* The encodings are those of the Arm Architecture Reference Manual for ARMv7-A, A5 and A6. */
#include "report/disassembly/arm/decode.h"

enum { LR = 14, PC = 15, ALWAYS = 14 };

static uint32_t field(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static uint32_t sign_extend(uint32_t value, unsigned bits)
{
    return (value ^ 1U << (bits - 1)) - (1U << (bits - 1));
}

static uint32_t up_or_down(uint32_t base, uint32_t word, uint32_t distance)
{
    return field(word, 23, 1) ? base + distance : base - distance;
}

static struct arm_instruction role(enum arm_role kind, uint32_t target, uint32_t amount)
{
    return (struct arm_instruction){.role = kind, .target = target, .amount = amount};
}

static struct arm_instruction comparison(uint32_t index, uint32_t constant)
{
    return (struct arm_instruction){.role = ARM_COMPARE, .index = index, .amount = constant};
}

static struct arm_instruction conditional_branch(uint32_t target)
{
    return (struct arm_instruction){.role = ARM_BRANCH, .target = target, .conditional = true};
}

/* vldr is the same in both instruction sets. */
static bool is_vector_literal(uint32_t word)
{
    return (word & 0x0f3f0e00) == 0x0d1f0a00;
}

static struct arm_instruction vector_literal(uint32_t word, uint32_t base)
{
    return role(ARM_LOAD_LITERAL, up_or_down(base, word, field(word, 0, 8) * 4),
                field(word, 8, 1) ? 8 : 4);
}

static struct arm_instruction decode_narrow(uint32_t half, uint32_t pc)
{
    uint32_t base = pc & ~3U, low = field(half, 0, 8);

    if ((half & 0xf800) == 0x4800)
        return role(ARM_LOAD_LITERAL, base + low * 4, 4);
    if ((half & 0xf800) == 0xa000)
        return role(ARM_TAKE_ADDRESS, base + low * 4, 0);
    if ((half & 0xf800) == 0x2800)
        return comparison(field(half, 8, 3), low);
    if ((half & 0xf800) == 0xe000)
        return role(ARM_BRANCH, pc + sign_extend(field(half, 0, 11) * 2, 12), 0);
    if ((half & 0xf000) == 0xd000 && field(half, 8, 4) < ALWAYS)
        return conditional_branch(pc + sign_extend(low * 2, 9));
    if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
        return conditional_branch(pc + (field(half, 9, 1) << 6 | field(half, 3, 5) << 1));
    if (half == 0x4778)
        return role(ARM_LEAVE_THUMB, base, 0);
    if ((half & 0xff00) == 0xbd00 || (half & 0xff00) == 0xde00)
        return role(ARM_LEAVE, 0, 0);                /* pop {pc}, udf */
    if ((half & 0xff87) == 0x4700 || half == 0x46f7) /* bx; mov pc, lr */
        return role(ARM_JUMP_VIA_REGISTER, 0, 0);
    if ((half & 0xfd87) == 0x4487)
        return role(ARM_JUMP_COMPUTED, 0, 0);
    if ((half & 0xff87) == 0x4780)
        return role(ARM_CALL, 0, 0);
    return role(half == 0xbf00 || half == 0x46c0 ? ARM_NOP : ARM_OTHER, 0, 0);
}

static struct arm_instruction decode_wide_branch(uint32_t word, uint32_t pc)
{
    uint32_t sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1);
    uint32_t low = field(word, 0, 11) << 1;

    if (field(word, 14, 1))
        return role(ARM_CALL, 0, 0);
    if (field(word, 12, 1)) {
        uint32_t high = sign << 2 | (j1 ^ sign ^ 1) << 1 | (j2 ^ sign ^ 1);
        return role(ARM_BRANCH, pc + sign_extend(high << 22 | field(word, 16, 10) << 12 | low, 25),
                    0);
    }
    if (field(word, 22, 4) < ALWAYS) {
        uint32_t high = sign << 2 | j2 << 1 | j1;
        return conditional_branch(pc +
                                  sign_extend(high << 18 | field(word, 16, 6) << 12 | low, 21));
    }
    return role(word == 0xf3af8000 ? ARM_NOP : ARM_OTHER, 0, 0);
}

/* The first halfword is the upper half of `word`. */
static struct arm_instruction decode_wide(uint32_t word, uint32_t pc)
{
    uint32_t base = pc & ~3U;
    uint32_t constant = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);

    if ((word & 0xf8008000) == 0xf0008000)
        return decode_wide_branch(word, pc);
    if ((word & 0xffffffe0) == 0xe8dff000)
        return (struct arm_instruction){.role = ARM_JUMP_VIA_OFFSETS,
                                        .target = pc,
                                        .amount = 1 + field(word, 4, 1),
                                        .index = field(word, 0, 4)};
    if ((word & 0xfe1f0000) == 0xf81f0000 && (field(word, 12, 4) != PC || field(word, 22, 1)))
        return role(ARM_LOAD_LITERAL, up_or_down(base, word, field(word, 0, 12)),
                    1U << field(word, 21, 2));
    if ((word & 0xff7f0000) == 0xe95f0000) /* ldrd */
        return role(ARM_LOAD_LITERAL, up_or_down(base, word, field(word, 0, 8) * 4), 8);
    if (word >> 28 == ALWAYS && is_vector_literal(word))
        return vector_literal(word, base);
    if ((word & 0xfbff8000) == 0xf20f0000)
        return role(ARM_TAKE_ADDRESS, base + constant, 0);
    if ((word & 0xfbff8000) == 0xf2af0000)
        return role(ARM_TAKE_ADDRESS, base - constant, 0);
    if ((word & 0xfff0ff00) == 0xf1b00f00)
        return comparison(field(word, 16, 4), constant);
    if ((word & 0xffff8000) == 0xe8bd8000 || word == 0xf85dfb04) /* pop {pc} */
        return role(ARM_LEAVE, 0, 0);
    return role((word & 0xff70f000) == 0xf850f000 ? ARM_JUMP_VIA_REGISTER : ARM_OTHER, 0, 0);
}

static struct arm_instruction decode_arm(uint32_t word, uint32_t pc)
{
    uint32_t rotation = field(word, 8, 4) * 2, low = field(word, 0, 8);
    uint32_t constant = rotation ? low >> rotation | low << (32 - rotation) : low;
    uint32_t destination = field(word, 12, 4);

    if (word >> 28 > ALWAYS)
        return role(field(word, 25, 3) == 5 ? ARM_CALL : ARM_OTHER, 0, 0);
    if ((word & 0x0f000000) == 0x0a000000)
        return role(ARM_BRANCH, pc + sign_extend(field(word, 0, 24) * 4, 26), 0);
    if ((word & 0x0f000000) == 0x0b000000 || (word & 0x0ffffff0) == 0x012fff30)
        return role(ARM_CALL, 0, 0);
    if ((word & 0x0f3f0000) == 0x051f0000) /* ldr, ldrb */
        return role(ARM_LOAD_LITERAL, up_or_down(pc, word, field(word, 0, 12)),
                    field(word, 22, 1) ? 1 : 4);
    if ((word & 0x0f6f0090) == 0x014f0090 && field(word, 5, 2)) /* ldrh, ldrd and their like */
        return role(ARM_LOAD_LITERAL, up_or_down(pc, word, field(word, 8, 4) << 4 | (low & 15)),
                    field(word, 20, 1) ? 2 : 8);
    if (is_vector_literal(word))
        return vector_literal(word, pc);
    if ((word & 0x0ffffff0) == 0x079ff100) /* ldr pc, [pc, rN, lsl #2] */
        return role(ARM_JUMP_VIA_WORDS, pc, 0);
    if ((word & 0x0ffffff0) == 0x008ff100) /* add pc, pc, rN, lsl #2 */
        return (struct arm_instruction){
            .role = ARM_JUMP_INTO_CODE, .target = pc, .index = low & 15};
    if (((word & 0x0fff0000) == 0x028f0000 || (word & 0x0fff0000) == 0x024f0000) &&
        destination < LR)
        return role(ARM_TAKE_ADDRESS, up_or_down(pc, word, constant), 0);
    if ((word & 0x0ff0f000) == 0x03500000)
        return comparison(field(word, 16, 4), constant);
    if ((word & 0x0fffffff) == 0x01a0f00e || (word & 0x0e108000) == 0x08108000 ||
        (word & 0x0fffffff) == 0x049df004 || (word & 0xfff000f0) == 0xe7f000f0)
        return role(ARM_LEAVE, 0, 0); /* mov pc, lr; ldm {pc}, pop {pc}, udf */
    if ((word & 0x0ffffff0) == 0x012fff10 || (word & 0x0c50f000) == 0x0410f000)
        return role(ARM_JUMP_VIA_REGISTER, 0, 0); /* bx, ldr pc */
    if ((word & 0x0ff0f000) == 0x0080f000 || (word & 0x0ffff000) == 0x01a0f000)
        return role(ARM_JUMP_COMPUTED, 0, 0);
    return role(word == 0xe320f000 || word == 0xe1a00000 ? ARM_NOP : ARM_OTHER, 0, 0);
}

struct arm_instruction arm_decode(struct span bytes, uint32_t address, bool thumb)
{
    /* Instructions are little-endian, also in a big-endian program. */
    struct cursor c = cursor_over(bytes, machine_is_big_endian());
    uint32_t first = cursor_u16(&c), second = cursor_u16(&c);
    struct arm_instruction instruction;

    if (!thumb) {
        instruction = decode_arm(second << 16 | first, address + 8);
        instruction.conditional = second >> 12 < ALWAYS;
        instruction.size = 4;
    } else if (first >= 0xe800) {
        instruction = decode_wide(first << 16 | second, address + 4);
        instruction.size = 4;
    } else {
        instruction = decode_narrow(first, address + 4);
        instruction.size = 2;
    }
    return instruction;
}
