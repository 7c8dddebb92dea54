#include "common/text.h"
#include "report/disassembly/arm/pools.h"
#include "report/disassembly/flow_graph.h"
#include "report/disassembly/objdump_listing.h"
#include "tests/unit/unit.h"

UNIT_TEST(branches_in_both_spellings)
{
    static const struct {
        uint64_t machine;
        const char *text;
        enum branch_kind kind;
        bool conditional;
        uint64_t target;
    } cases[] = {
        {ELF_ARM, "bhi.n\t694 <f(int, int)+0x4>", BRANCH_JUMP, true, 0x694},
        {ELF_ARM, "bls\t0x694 <$t+0x3c>   @ imm = #230", BRANCH_JUMP, true, 0x694},
        {ELF_ARM, "bllt\tabc <g>", BRANCH_CALL, true, 0xabc},
        {ELF_ARM, "blx\tfp", BRANCH_CALL, false, 0},
        {ELF_ARM, "cbnz\tr0, 12 <f+0x2>", BRANCH_JUMP, true, 0x12},
        {ELF_ARM, "bxeq\tlr", BRANCH_RETURN, true, 0},
        {ELF_ARM, "bx\tr3", BRANCH_INDIRECT, false, 0},
        {ELF_ARM, "popne.w\t{r4, pc}", BRANCH_RETURN, true, 0},
        {ELF_ARM, "ldmia.w\tsp!, {r4, r5, pc}", BRANCH_RETURN, false, 0},
        {ELF_ARM, "ldr.w\tpc, [sp], #4", BRANCH_RETURN, false, 0},
        {ELF_ARM, "addls\tpc, pc, r0, lsl #2", BRANCH_INDIRECT, true, 0},
        {ELF_ARM, "tbh\t[pc, r3, lsl #1]", BRANCH_INDIRECT, false, 0},
        {ELF_ARM, "pop\t{r4, lr}", BRANCH_NONE, false, 0},
        {ELF_ARM, "add\tr3, pc", BRANCH_NONE, false, 0},
        {ELF_ARM, "bics\tr1, r3", BRANCH_NONE, false, 0},
        {ELF_AARCH64, "b.lt\t4006f4 <fib+0x2c>  // b.tstop", BRANCH_JUMP, true, 0x4006f4},
        {ELF_AARCH64, "tbnz\tw0, #31, 0x40 <f>", BRANCH_JUMP, true, 0x40},
        {ELF_AARCH64, "retaa", BRANCH_RETURN, false, 0},
        {ELF_AARCH64, "brk\t#0x3e8", BRANCH_TRAP, false, 0},
        {ELF_AARCH64, "bti\tc", BRANCH_NONE, false, 0},
        {ELF_X86_64, "jne    20 <f+0x20>", BRANCH_JUMP, true, 0x20},
        {ELF_X86_64, "notrack jmp *0x10(,%rax,8)", BRANCH_INDIRECT, false, 0},
        {ELF_X86_64, "call   *0x2f(%rip)        # 3fc0 <main>", BRANCH_CALL, false, 0},
        {ELF_X86_64, "repz ret", BRANCH_RETURN, false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct branch branch = branch_of((uint16_t)cases[i].machine, text_of(cases[i].text));
        assert_int_equal(branch.kind, cases[i].kind);
        assert_int_equal(branch.conditional, cases[i].conditional);
        assert_int_equal(branch.has_target ? branch.target : 0, cases[i].target);
    }
}

UNIT_TEST(rows_with_raw_bytes_and_without)
{
    struct span output = text_of("face:     file format elf64-x86-64\n"
                                 "00000010 <f>:\n"
                                 "  10:\te8df f001 \ttbb\t[pc, r1]\n"
                                 "  14: 0b 29        \tcmp\tr1, #11\n"
                                 "  16:\t0d 26 2e 39\t.word\t0x392e260d\n"
                                 "  1a:\t00 00 \n"
                                 "  1c:\tfadd\ts0, s1, s2\n"
                                 "  20:      \tret\n");
    static const char *const expected[] = {"tbb\t[pc, r1]", "cmp\tr1, #11", ".word\t0x392e260d",
                                           "fadd\ts0, s1, s2", "ret"};
    struct objdump_row row = {0};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(objdump_take_instruction(&output, &row));
        assert_true(text_equals(row.text, expected[i]));
        assert_int_equal(row.is_data, i == 2);
    }
    assert_false(objdump_take_instruction(&output, &row));
}

/* Instruction N lies at address N and has N samples. Blocks come out as FIRST:SAMPLES, with `!` if
 * they leave the function, and with their edges. */
static void check_graph(uint16_t machine, const char *const *texts, table_jump_list jumps,
                        const char *expected)
{
    struct weight weights[16];
    struct listing listing = {.table_jumps = jumps};
    for (uint64_t i = 0; texts[i]; i++) {
        weights[i] = (struct weight){i, i};
        vec_push(&listing.instructions,
                 (struct instruction){.address = i,
                                      .text = texts[i],
                                      .is_data = texts[i][0] == '.',
                                      .branch = branch_of(machine, text_of(texts[i])),
                                      .weights = &weights[i]});
    }
    struct flow_graph graph;
    flow_graph_init(&graph, &listing, 1);

    struct buffer text = {0};
    for (uint32_t i = 0; i < graph.blocks.count; i++) {
        const struct basic_block *block = &graph.blocks.items[i];
        buffer_format(&text, "%s%u:%u%s", i ? " " : "", block->first,
                      (unsigned)block->weights[0].samples, block->leaves ? "!" : "");
        vec_for_each (const struct flow_edge, edge, &graph.edges)
            if (edge->from == i)
                buffer_format(&text, "%c%u", "njtg"[edge->kind],
                              graph.blocks.items[edge->to].first);
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_deinit(&text);
    flow_graph_deinit(&graph);
    vec_deinit(&listing.instructions);
}

UNIT_TEST(thumb_graph)
{
    static const char *const texts[] = {"it eq",    "bxeq lr", "cbz r0, 8", "tbb [pc, r0]",
                                        ".word 0",  "bl 40",   "bne.n 5",   "b.w 40 <tail>",
                                        "pop {pc}", NULL};
    struct table_jump jumps[] = {{3, 5}, {3, 8}, {3, 5}};
    check_graph(ELF_ARM, texts, (table_jump_list){jumps, COUNT_OF(jumps), 0},
                "0:1!n2 2:2n3j8 3:3t5t8 5:11j5n7 7:7! 8:8!");
}

UNIT_TEST(cases_of_an_aarch64_switch_are_guessed)
{
    static const char *const texts[] = {"b.hi 6", "br x0", "mov w0, #1", "ret",
                                        "nop",    "b 6",   "ret",        NULL};
    check_graph(ELF_AARCH64, texts, (table_jump_list){0}, "0:0n1j6 1:1g2g4 2:5! 4:9j6 6:6!");
}

UNIT_TEST(a_jump_table_and_a_literal_that_look_like_code)
{
    static const uint8_t bytes[] = {
        0x02, 0x28, 0x05, 0xd8, /* cmp r0, #2; bhi 0x110 */
        0xdf, 0xe8, 0x00, 0xf0, /* tbb [pc, r0] */
        0x02, 0x03, 0x04, 0x00, /* Cases at 0x10c, 0x10e and 0x110. */
        0x01, 0x48, 0x01, 0x30, /* ldr r0, [pc, #4]; adds r0, #1 */
        0x70, 0x47, 0x00, 0xbf, /* bx lr; nop */
        0x00, 0x00, 0x00, 0xf0, /* Its second half would open a wide instruction. */
        0x70, 0x47,
    };
    static const struct region expected[] = {{0x100, CONTENT_THUMB},
                                             {0x108, CONTENT_DATA},
                                             {0x10c, CONTENT_THUMB},
                                             {0x114, CONTENT_DATA},
                                             {0x118, CONTENT_THUMB}};
    struct code_piece piece = {0x100, {bytes, sizeof bytes}, {0}};
    table_jump_list jumps = {0};
    arm_find_pools(&piece, &(struct pool_hints){.thumb = true}, &jumps);

    assert_int_equal(piece.regions.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_true(piece.regions.items[i].address == expected[i].address &&
                    piece.regions.items[i].content == expected[i].content);
    assert_int_equal(jumps.count, 3);
    for (size_t i = 0; i < jumps.count; i++)
        assert_true(jumps.items[i].from == 0x104 && jumps.items[i].to == 0x10c + 2 * i);
    vec_deinit(&piece.regions);
    vec_deinit(&jumps);
}

UNIT_TEST(in_any_bytes_a_sampled_address_is_code)
{
    for (int round = 0; round < 3000; round++) {
        uint8_t bytes[255];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_word();
        struct code_piece piece = {0x1000, {bytes, 1 + random_below(sizeof bytes)}, {0}};
        uint64_t sampled = 0x1000 + (random_below((uint32_t)piece.bytes.size) & ~3U);
        table_jump_list jumps = {0};
        arm_find_pools(&piece, &(struct pool_hints){round % 2, false, &sampled, 1}, &jumps);

        enum content content = CONTENT_DATA;
        vec_for_each (struct region, region, &piece.regions)
            if (region->address <= sampled)
                content = region->content;
        assert_int_not_equal(content, CONTENT_DATA);
        vec_for_each (struct table_jump, jump, &jumps)
            assert_true(jump->to - piece.address < piece.bytes.size);
        vec_deinit(&piece.regions);
        vec_deinit(&jumps);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_in_both_spellings),
        cmocka_unit_test(rows_with_raw_bytes_and_without),
        cmocka_unit_test(thumb_graph),
        cmocka_unit_test(cases_of_an_aarch64_switch_are_guessed),
        cmocka_unit_test(a_jump_table_and_a_literal_that_look_like_code),
        cmocka_unit_test(in_any_bytes_a_sampled_address_is_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
