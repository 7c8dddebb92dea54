#include "tests/unit/unit.h"

#include "common/machine/table.h"
#include "common/unwind/code/analysis.h"
#include "common/unwind/code/from_start.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/to_return.h"

enum { OBJECTS = 3, POSITIONS = 1024 };

/* The first rule that is given for a halfword stays. Odd positions are Thumb code. */
UNIT_TEST(it_agrees_with_a_plain_array)
{
    static uint32_t rule_plus_one[OBJECTS][POSITIONS];
    struct known_code known = {.segment_offset = 0x1f2};

    for (int step = 0; step < 200; step++) {
        uint32_t start = random_below(POSITIONS - 200), end = start + 2 * random_below(100);
        uint32_t rule = random_below(5);

        known.object = random_below(OBJECTS);
        known_code_cover(&known, start, end, rule);
        for (uint32_t at = start; at < end; at += 2)
            if (!rule_plus_one[known.object][at])
                rule_plus_one[known.object][at] = rule + 1;
        for (known.object = 0; known.object < OBJECTS; known.object++)
            for (uint32_t at = 0; at < POSITIONS; at++)
                assert_int_equal(known_code_find(&known, at), rule_plus_one[known.object][at] - 1);
    }
    known_code_deinit(&known);
}

UNIT_TEST(one_analysis_answers_for_the_body_and_for_no_more)
{
    /* push {r4, lr}; sub sp, #8; adds r0, #1; bl; adds r0, #1; add sp, #8; pop {r4, pc} */
    static const uint8_t bytes[] = {0x10, 0xb5, 0x82, 0xb0, 0x01, 0x30, 0x00, 0xf0,
                                    0x10, 0xf8, 0x01, 0x30, 0x02, 0xb0, 0x10, 0xbd};
    struct code code = {machine_of_elf(ELF_ARM), {bytes, sizeof bytes}, .entry = NO_POSITION};
    struct known_code known = {0};
    struct scratch scratch = {0};
    struct question question = {&code, 5, true, .known = &known, .scratch = &scratch};

    assert_int_equal(rule_by_return(&question).offset, 16);
    for (uint32_t at = 1; at < sizeof bytes; at += 2)
        assert_int_equal(known_code_find(&known, at), at >= 5 && at <= 13 ? 0 : NO_ID);

    /* The prologue's way leads into the body. */
    question.position = 3;
    assert_int_equal(rule_by_return(&question).offset, 8);
    scratch_deinit(&scratch);
    known_code_deinit(&known);
}

/* A loop may come back to just behind the save, with the link register long overwritten. */
UNIT_TEST(a_prologues_rule_is_not_taught_past_its_saves)
{
    static const uint32_t words[] = {
        0xd10043ff, /*       sub sp, sp, #16 */
        0xf90003fe, /*       str x30, [sp] */
        0x52800020, /* loop: mov w0, #1 */
        0x94000100, /*       bl */
        0x35ffffc0, /*       cbnz w0, loop */
        0xf94003fe, /*       ldr x30, [sp] */
        0x910043ff, /*       add sp, sp, #16 */
        0xd65f03c0, /*       ret */
    };
    struct code code = {
        machine_of_elf(ELF_AARCH64), {(const uint8_t *)words, sizeof words}, .entry = NO_POSITION};
    struct known_code known = {0};
    struct scratch scratch = {0};
    struct question question = {&code, 4, true, .known = &known, .scratch = &scratch};

    assert_int_equal(rule_by_return(&question).return_register, code.machine->link);
    question.position = 16;
    struct rule in_loop = rule_by_return(&question);
    assert_int_equal(in_loop.return_register, NO_REGISTER);
    assert_int_equal(in_loop.return_slot, -16);
    scratch_deinit(&scratch);
    known_code_deinit(&known);
}

UNIT_TEST(an_apcs_epilogue_loads_the_sp_but_switches_no_stack)
{
    /* ldm sp, {fp, sp, lr}; b; then ldm r1, {fp, sp, lr}; bx lr;
     * then bl; sub sp, fp, #12; ldm sp, {fp, sp, pc} */
    static const uint32_t words[] = {0xe89d6800, 0xea000100, 0xe8916800, 0xe12fff1e,
                                     0xeb000100, 0xe24bd00c, 0xe89da800};
    struct code code = {
        machine_of_elf(ELF_ARM), {(const uint8_t *)words, sizeof words}, .entry = NO_POSITION};

    assert_int_equal(landmark_stack_switch(&code, 0), 0);
    assert_int_equal(landmark_stack_switch(&code, 8), 8);
    assert_false(never_returns(&code, 16, true));
}

static struct code code_of(uint16_t elf_machine, const uint32_t *words, size_t size)
{
    return (struct code){
        machine_of_elf(elf_machine), {(const uint8_t *)words, size}, .entry = NO_POSITION};
}

UNIT_TEST(alloca_switches_no_stack)
{
    /* mov x8, sp; sub x8, x8, x9; mov sp, x8; b;  then ldr x8, [x1]; mov sp, x8; ret */
    static const uint32_t wide[] = {0x910003e8, 0xcb090108, 0x9100011f, 0x14000001,
                                    0xf9400028, 0x9100011f, 0xd65f03c0};
    /* sub r1, sp, r1; mov sp, r1; b;  then mov sp, r1; bx lr */
    static const uint32_t narrow[] = {0xe04d1001, 0xe1a0d001, 0xea000100, 0xe1a0d001, 0xe12fff1e};

    struct code code = code_of(ELF_AARCH64, wide, sizeof wide);
    assert_int_equal(landmark_stack_switch(&code, 0), 0);
    assert_int_equal(landmark_stack_switch(&code, 16), 12);
    code = code_of(ELF_ARM, narrow, sizeof narrow);
    assert_int_equal(landmark_stack_switch(&code, 0), 0);
    assert_int_equal(landmark_stack_switch(&code, 12), 8);
}

UNIT_TEST(a_switch_may_compute_its_new_sp)
{
    /* mov x2, sp; str x2, [x4]; then and x0, x0, #-16, add x0, x0, x3 or ldr x0, [x0, x3, lsl #3];
     * mov sp, x0; br x1 */
    static const uint32_t ways[] = {0x927cec00, 0x8b030000, 0xf8637800};

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        uint32_t words[] = {0x910003e2, 0xf9000082, ways[i], 0x9100001f, 0xd61f0020};
        struct code code = code_of(ELF_AARCH64, words, sizeof words);
        assert_int_equal(landmark_stack_switch(&code, 0), 20);
        assert_int_equal(landmark_stack_switch(&code, 8), 12);
    }
}

UNIT_TEST(code_that_returns_in_a_rare_way_is_no_root)
{
    /* bl; sub sp, fp, #12; ldm sp, {fp, sp, lr}; then bx lr or bx r3 */
    static const uint32_t apcs[][4] = {{0xeb000100, 0xe24bd00c, 0xe89d6800, 0xe12fff1e},
                                       {0xeb000100, 0xe24bd00c, 0xe89d6800, 0xe12fff13}};
    /* mov r1, lr; bl; mov lr, r1; bx lr */
    static const uint32_t parking[] = {0xe1a0100e, 0xeb000100, 0xe1a0e001, 0xe12fff1e};
    /* mov x0, x30; bl; mov x30, x0; ret */
    static const uint32_t outlining[] = {0xaa1e03e0, 0x94000100, 0xaa0003fe, 0xd65f03c0};

    for (size_t i = 0; i < COUNT_OF(apcs); i++) {
        struct code code = code_of(ELF_ARM, apcs[i], sizeof apcs[i]);
        assert_false(never_returns(&code, 0, true));
    }
    struct code code = code_of(ELF_AARCH64, outlining, sizeof outlining);
    assert_false(never_returns(&code, 0, true));
    assert_false(never_returns(&code, 8, false));
    code = code_of(ELF_ARM, parking, sizeof parking);
    assert_false(never_returns(&code, 0, true));
}

static struct rule table_with_slot(void *slot)
{
    struct rule rule = rule_for_call(TRUST_TABLE, machine_of_elf(ELF_AARCH64)->sp, 208);

    rule_place_return(&rule, (struct place){PLACE_FROM_CFA, *(int *)slot});
    return rule;
}

/* For the return address of the first instruction, where a table gives 208. */
static int32_t frame_size(const uint32_t *words, size_t size, int slot_in_table)
{
    struct code code = code_of(ELF_AARCH64, words, size);
    struct known_code known = {0};
    struct scratch scratch = {0};
    struct rule rule = analysis_rule(
        &(struct question){&code, 4, false, &known, &scratch, &slot_in_table, table_with_slot});

    scratch_deinit(&scratch);
    known_code_deinit(&known);
    return rule.offset;
}

UNIT_TEST(a_table_gives_way_to_the_code_only_where_it_cannot_hold)
{
    /* bl; mov x16, x0; ldp x8, x9, [sp], #208; ldp x17, x30, [sp], #16; br x16 */
    static const uint32_t binding[] = {0x94000100, 0xaa0003f0, 0xa8cd27e8, 0xa8c17bf1, 0xd61f0200};
    /* bl 1f; ldp x29, x30, [sp], #32; ret; 1: then ldr x0, [x0] or ldr x19, [sp, #16]; ret */
    static const uint32_t getter[] = {0x94000003, 0xa8c27bfd, 0xd65f03c0, 0xf9400000, 0xd65f03c0};
    static const uint32_t snippet[] = {0x94000003, 0xa8c27bfd, 0xd65f03c0, 0xf9400bf3, 0xd65f03c0};

    assert_int_equal(frame_size(binding, sizeof binding, -8), 208);
    assert_int_equal(frame_size(binding, sizeof binding, 8), 224);
    assert_int_equal(frame_size(getter, sizeof getter, -8), 208);
    assert_int_equal(frame_size(snippet, sizeof snippet, -8), 32);
}

UNIT_TEST(an_apcs_prologue_leads_past_a_conditional_return)
{
    /* mov ip, sp; push {fp, ip, lr, pc}; sub fp, ip, #4; bl; ldmne sp, {fp, sp, pc}; nop; bl */
    static const uint32_t words[] = {0xe1a0c00d, 0xe92dd800, 0xe24cb004, 0xeb000100,
                                     0x189da800, 0xe1a00000, 0xeb000100};
    struct code code = code_of(ELF_ARM, words, sizeof words);
    struct rule rule = rule_from_prologue(&code, 20, true);

    assert_int_equal(rule.kind, RULE_CALL);
    assert_int_equal(rule.offset, rule.base == code.machine->sp ? 16 : 4);
    assert_int_equal(rule.return_slot, -8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_plain_array),
        cmocka_unit_test(one_analysis_answers_for_the_body_and_for_no_more),
        cmocka_unit_test(a_prologues_rule_is_not_taught_past_its_saves),
        cmocka_unit_test(alloca_switches_no_stack),
        cmocka_unit_test(a_switch_may_compute_its_new_sp),
        cmocka_unit_test(code_that_returns_in_a_rare_way_is_no_root),
        cmocka_unit_test(a_table_gives_way_to_the_code_only_where_it_cannot_hold),
        cmocka_unit_test(an_apcs_prologue_leads_past_a_conditional_return),
        cmocka_unit_test(an_apcs_epilogue_loads_the_sp_but_switches_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
