/* The machine table: its names, and that a row does nothing that it has no operation for. */
#include "tests/unit/unit.h"

#include "common/machine/instruction.h"
#include "common/text.h"
#include "common/unwind/code/analysis.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/sweep.h"
#include "common/unwind/walker.h"
#include "report/disassembly/branches.h"

enum { ELF_RISCV = 243, ELF_UNASSIGNED = 0x7777 };

UNIT_TEST(names_lead_to_rows_and_processes_to_their_own)
{
    assert_int_equal(machine_of_name("armv7l")->elf_machine, ELF_ARM);
    assert_int_equal(machine_of_name("arm64")->elf_machine, ELF_AARCH64);
    assert_int_equal(machine_of_name("riscv64-linux-gnu-objdump")->elf_machine, ELF_RISCV);
    assert_int_equal(machine_of_name("objdump")->elf_machine, 0);
    assert_int_equal(machine_of_process(machine_of_name("aarch64"), REGISTERS_32)->elf_machine,
                     ELF_ARM);
    assert_int_equal(machine_of_process(machine_of_name("armv8l"), REGISTERS_64)->elf_machine,
                     ELF_AARCH64);
    assert_int_equal(machine_of_process(machine_of_name("x86_64"), REGISTERS_32)->registers, 0);
    assert_int_equal(machine_of_process(machine_of_name("riscv64"), REGISTERS_64)->registers, 0);
    assert_true(machine_fits_arch(ELF_ARM, "aarch64") && machine_fits_arch(ELF_ARM, NULL));
    assert_false(machine_fits_arch(ELF_X86_64, "aarch64"));
}

UNIT_TEST(no_register_that_walks_rely_on_is_idle)
{
    const struct machine *arm = machine_of_elf(ELF_ARM), *aarch64 = machine_of_elf(ELF_AARCH64);
    const struct machine *both[] = {arm, aarch64};

    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const struct machine *machine = both[i];
        assert_false(machine->idle_registers &
                     (BIT(machine->sp) | BIT(machine->pc) | BIT(machine->fp) | BIT(machine->link) |
                      BIT(machine->preserved[0])));
        assert_ptr_equal(machine_of_registers(machine->registers), machine);
        assert_ptr_equal(machine_of_registers(machine->registers & ~machine->idle_registers),
                         machine);
    }
    assert_false(arm->idle_registers & BIT(arm->thumb_fp));
    assert_false(aarch64->idle_registers & arm->registers);
}

static struct rule no_table(void *context)
{
    (void)context;
    return (struct rule){.kind = RULE_NONE};
}

UNIT_TEST(a_row_without_a_decoder_never_gets_another)
{
    /* AArch64: bl; ldp x29, x30, [sp], #16; ret */
    static const uint8_t bytes[] = {0, 0, 0, 0x94, 0xfd, 0x7b, 0xc1, 0xa8, 0xc0, 0x03, 0x5f, 0xd6};
    static const uint16_t machines[] = {ELF_AARCH64, ELF_X86_64, ELF_386, ELF_RISCV,
                                        ELF_UNASSIGNED};

    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        bool is_its_code = machines[i] == ELF_AARCH64;
        struct code code = {
            machine_of_elf(machines[i]), {bytes, sizeof bytes}, .entry = NO_POSITION};
        struct known_code known = {0};
        struct scratch scratch = {0};
        struct question question = {&code, 4, true, &known, &scratch, NULL, no_table};
        struct decoded instruction;

        instruction_decode(&code, 0, &(uint8_t){0}, &instruction);
        assert_int_equal(instruction.operation, is_its_code ? DO_CALL : DO_INVALID);
        assert_int_equal(landmark_call_before(&code, 4, &(uint32_t){0}), is_its_code);
        assert_int_equal(analysis_rule(&question).kind, is_its_code ? RULE_CALL : RULE_NONE);
        scratch_deinit(&scratch);
        known_code_deinit(&known);
        assert_int_equal(
            sweep_function(&code, 0, &(struct sweep_options){.limit = NO_POSITION}).end ==
                sizeof bytes,
            is_its_code);
        assert_int_equal(branch_of(machines[i], text_of("cbz x0, 40")).kind,
                         is_its_code ? BRANCH_JUMP : BRANCH_NONE);
    }
}

UNIT_TEST(a_walk_says_that_its_cpu_is_unsupported)
{
    const uint64_t registers[REGISTER_COUNT] = {1};
    struct sample sample = {.user_registers = {REGISTERS_64,
                                               BIT(REGISTER_COUNT) - 1,
                                               {(const uint8_t *)registers, REGISTER_COUNT}}};
    struct walk_request request = {.machine = machine_of_elf(ELF_RISCV),
                                   .space = &(struct address_space){0},
                                   .sample = &sample};
    struct walker *walker = walker_create(&(struct rule_source){0});

    assert_int_equal(walker_walk(walker, &request)->end, STACK_UNKNOWN_MACHINE);
    walker_destroy(walker);
}

/* musl starts main()'s caller with a link register of 0, which pac-ret code then signs. */
UNIT_TEST(a_signed_zero_is_still_no_return_address)
{
    const struct machine *aarch64 = machine_of_elf(ELF_AARCH64);

    assert_true(machine_is_null(aarch64, 0));
    assert_true(machine_is_null(aarch64, UINT64_C(0x0053000000000000)));
    assert_true(machine_is_null(aarch64, UINT64_C(0x1b53a58000000000)));
    assert_false(machine_is_null(aarch64, UINT64_C(0x0053000000400c5c)));
    assert_false(machine_is_null(machine_of_elf(ELF_X86_64), UINT64_C(0x0053000000000000)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lead_to_rows_and_processes_to_their_own),
        cmocka_unit_test(no_register_that_walks_rely_on_is_idle),
        cmocka_unit_test(a_row_without_a_decoder_never_gets_another),
        cmocka_unit_test(a_walk_says_that_its_cpu_is_unsupported),
        cmocka_unit_test(a_signed_zero_is_still_no_return_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
