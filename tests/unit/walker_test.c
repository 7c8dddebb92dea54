/* The walker, on a small Thumb program and stacks that are made up here. */
#include "tests/unit/unit.h"

#include "common/machine/arm.h"
#include "common/unwind/walker.h"

enum { HEADERS_SIZE = 0x60, LOAD_ADDRESS = 0x10000, STACK_ADDRESS = 0x7000, STACK_WORDS = 64 };

/* Offsets in the file. */
enum { START = 0x60, IN_START = 0x65, OUTER = 0x68, IN_OUTER = 0x73, INNER = 0x78, OTHER = 0x84 };

static const uint16_t program[] = {
    0xf000, 0xf802, /* start: bl outer */
    0xde00, 0xbf00, /*        udf; nop */
    0xb590,         /* outer: push {r4, r7, lr} */
    0x466f,         /*        mov r7, sp */
    0x4485,         /*        add sp, r0 */
    0xf000, 0xf803, /*        bl inner */
    0x46bd,         /*        mov sp, r7 */
    0xbd90, 0xbf00, /*        pop {r4, r7, pc}; nop */
    0xb580,         /* inner: push {r7, lr} */
    0xb082,         /*        sub sp, #8 */
    0x2700,         /*        movs r7, #0 */
    0xb002,         /*        add sp, #8 */
    0xbd80, 0xbf00, /*        pop {r7, pc}; nop */
    0x2000, 0x4770, /* other: movs r0, #0; bx lr */
    0xe7f8,         /* pad:   b inner + 4 */
};

static struct fixture {
    uint8_t image[HEADERS_SIZE + sizeof program];
    struct elf elf;
    struct address_space space;
    struct walker *walker;
    uint64_t registers[ARM_PC + 1];
    uint32_t stack[STACK_WORDS];
    struct sample sample;
} the;

static const struct elf *open_program(void *context, uint32_t object)
{
    (void)context;
    return object == 0 ? &the.elf : NULL;
}

static struct rule no_table(void *context, uint32_t object, const struct elf *elf, uint64_t address)
{
    (void)context, (void)object, (void)elf, (void)address;
    return (struct rule){.kind = RULE_NONE};
}

/* Stopped in the body of inner. The cache is so small that it keeps starting afresh. */
static int set_up(void **state)
{
    const uint32_t headers[HEADERS_SIZE / 4] = {
        [0] = 0x464c457f,
        [1] = 0x010101,
        [4] = ELF_ARM << 16 | 3,
        [6] = START + 1,
        [7] = 52,
        [10] = 32 << 16,
        [11] = 1,
        [13] = SEGMENT_LOAD,
        [17] = sizeof the.image,
        [19] = SEGMENT_EXECUTE,
    };

    (void)state;
    the = (struct fixture){
        .registers = {[ARM_SP] = STACK_ADDRESS, [ARM_PC] = LOAD_ADDRESS + INNER + 6},
        .stack =
            {[2] = STACK_ADDRESS + 40, LOAD_ADDRESS + IN_OUTER, [12] = LOAD_ADDRESS + IN_START},
    };
    memcpy(the.image, headers, sizeof headers);
    memcpy(the.image + HEADERS_SIZE, program, sizeof program);
    assert_true(elf_init(&the.elf, (struct span){the.image, sizeof the.image}));
    address_space_map(&the.space, (struct mapping){LOAD_ADDRESS, LOAD_ADDRESS + 0x1000, 0, 0});
    the.walker = walker_create(
        &(struct rule_source){.open = open_program, .find_rule = no_table, .sites_max = 8});
    the.sample.user_registers = (struct registers){
        REGISTERS_32, BIT(ARM_PC + 1) - 1, {(const uint8_t *)the.registers, ARM_PC + 1}};
    the.sample.user_stack = (struct span){(const uint8_t *)the.stack, sizeof the.stack};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    walker_destroy(the.walker);
    address_space_deinit(&the.space);
    return 0;
}

static struct walk *walk_sample(bool resumed)
{
    return walker_walk(the.walker, &(struct walk_request){
                                       .machine = machine_of_elf(ELF_ARM),
                                       .space = &the.space,
                                       .sample = &the.sample,
                                       .in_user_mode = true,
                                       .resumed = resumed,
                                   });
}

static void assert_walk(enum stack_end end, size_t depth)
{
    for (int warm = 0; warm < 3; warm++) {
        const struct walk *walk = walk_sample(false);
        assert_int_equal(walk->end, end);
        assert_int_equal(walk->depth, depth);
    }
}

UNIT_TEST(finds_a_frame_register_that_a_callee_saved)
{
    assert_walk(STACK_WHOLE, 3);
    assert_int_equal(walk_sample(false)->pcs[2], LOAD_ADDRESS + IN_START - 1);
}

UNIT_TEST(takes_the_ip_for_a_pc_of_zero)
{
    the.sample.ip = the.registers[ARM_PC];
    the.registers[ARM_PC] = 0;
    assert_walk(STACK_WHOLE, 3);
}

UNIT_TEST(refuses_a_return_address_after_no_call)
{
    the.stack[3] += 2;
    assert_walk(STACK_BAD_FRAME, 1);
}

UNIT_TEST(a_planted_return_address_makes_a_root_and_no_frame)
{
    the.stack[3] = LOAD_ADDRESS + OTHER + 1;
    assert_walk(STACK_WHOLE, 1);
    the.stack[3] = LOAD_ADDRESS + INNER + 1;
    assert_walk(STACK_WHOLE, 1);
}

UNIT_TEST(refuses_a_return_address_after_a_call_to_another_function)
{
    the.registers[ARM_PC] = LOAD_ADDRESS + OTHER;
    the.registers[ARM_LR] = LOAD_ADDRESS + IN_OUTER;
    assert_walk(STACK_BAD_FRAME, 1);
}

UNIT_TEST(forgets_callers_when_the_mappings_change)
{
    assert_walk(STACK_WHOLE, 3);
    address_space_map(&the.space, (struct mapping){LOAD_ADDRESS, LOAD_ADDRESS + INNER, 0, 1});
    assert_walk(STACK_NO_BINARY, 2);
    assert_int_equal(walk_sample(false)->blamed_object, 1);
}

/* The pcs in a body share a site, which those in the prologue and the epilogue must not get. */
UNIT_TEST(each_pc_of_a_function_gets_its_own_frame_in_any_order)
{
    static const uint32_t popped[] = {16, 8, 0, 0, 8};

    the.registers[ARM_LR] = the.stack[3];
    the.registers[ARM_THUMB_FP] = the.stack[2];
    for (int round = 0; round < 200; round++) {
        uint32_t index = random_below(COUNT_OF(popped));
        the.registers[ARM_PC] = LOAD_ADDRESS + INNER + 2 * index;
        the.registers[ARM_SP] = STACK_ADDRESS + popped[index];
        the.sample.user_stack = (struct span){(const uint8_t *)the.stack + popped[index],
                                              sizeof the.stack - popped[index]};
        assert_walk(STACK_WHOLE, 3);
        assert_int_equal(walk_sample(false)->pcs[0], the.registers[ARM_PC]);
    }
}

/* As an exception's does, it has the frame of a function that it lies outside of. */
UNIT_TEST(a_sample_in_a_landing_pad_does_not_cut_those_in_the_body)
{
    the.registers[ARM_PC] = LOAD_ADDRESS + OTHER;
    the.registers[ARM_LR] = LOAD_ADDRESS + IN_OUTER;
    assert_walk(STACK_BAD_FRAME, 1); /* Now the end of inner has been measured. */
    the.registers[ARM_PC] = LOAD_ADDRESS + OTHER + 4;
    walk_sample(false);
    the.registers[ARM_PC] = LOAD_ADDRESS + INNER + 4;
    assert_walk(STACK_WHOLE, 3);
}

UNIT_TEST(frames_are_familiar_only_once_a_walk_has_had_them)
{
    the.stack[12] = 0;
    assert_int_equal(walk_sample(false)->familiar, 2);
    assert_walk(STACK_WHOLE, 2);
    assert_int_equal(walk_sample(false)->familiar, 1);
    address_space_map(&the.space, (struct mapping){0x90000, 0x91000, 0, 1});
    assert_int_equal(walk_sample(false)->familiar, 2);
}

UNIT_TEST(a_cut_walk_can_be_resumed)
{
    the.sample.user_stack.size = 32;
    assert_walk(STACK_COPY_SHORT, 2);
    struct walk cut = *walk_sample(false);
    assert_int_equal(cut.proven, 1);

    const struct walk *walk = walk_sample(false);
    walker_prepare_resume(the.walker);
    assert_ptr_equal(walk->resume_stack.data, &the.stack[4]);
    memcpy(the.registers, walk->resume_values, sizeof the.registers);
    the.sample.user_stack = (struct span){walk->resume_stack.data, sizeof the.stack - 16};
    walk = walk_sample(true);
    assert_int_equal(walk->end, STACK_WHOLE);
    assert_int_equal(walk->depth, 2);
    assert_int_equal(walk->pcs[0], cut.pcs[1]);
}

static uint32_t random_address(void)
{
    return random_below(2) ? LOAD_ADDRESS + START + random_below(sizeof program)
                           : STACK_ADDRESS + 4 * random_below(STACK_WORDS);
}

UNIT_TEST(any_code_and_any_stack_give_a_walk_that_makes_progress)
{
    for (int round = 0; round < 20000; round++) {
        the.image[HEADERS_SIZE + random_below(sizeof program)] = (uint8_t)random_word();
        if (round % 8 == 0)
            memcpy(the.image + HEADERS_SIZE, program, sizeof program);
        for (size_t i = 0; i < STACK_WORDS; i++)
            the.registers[i % ARM_SP] = the.stack[i] = random_address();
        the.registers[ARM_LR] = random_address();
        the.registers[ARM_PC] = LOAD_ADDRESS + START + 2 * random_below(sizeof program / 2);

        const struct walk *walk = walk_sample(false);
        assert_in_range(walk->end, STACK_WHOLE, STACK_TOO_DEEP);
        for (size_t i = 1; i < walk->depth; i++)
            assert_true(walk->sps[i] + walk->exact[i - 1] > walk->sps[i - 1]);
    }
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(finds_a_frame_register_that_a_callee_saved),
        WITH_FIXTURE(takes_the_ip_for_a_pc_of_zero),
        WITH_FIXTURE(refuses_a_return_address_after_no_call),
        WITH_FIXTURE(a_planted_return_address_makes_a_root_and_no_frame),
        WITH_FIXTURE(refuses_a_return_address_after_a_call_to_another_function),
        WITH_FIXTURE(forgets_callers_when_the_mappings_change),
        WITH_FIXTURE(each_pc_of_a_function_gets_its_own_frame_in_any_order),
        WITH_FIXTURE(a_sample_in_a_landing_pad_does_not_cut_those_in_the_body),
        WITH_FIXTURE(frames_are_familiar_only_once_a_walk_has_had_them),
        WITH_FIXTURE(a_cut_walk_can_be_resumed),
        WITH_FIXTURE(any_code_and_any_stack_give_a_walk_that_makes_progress),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
