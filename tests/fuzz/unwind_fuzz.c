/* An ELF file, through which stacks are walked from many places. That reads .eh_frame,
 * .debug_frame and .ARM.exidx, and analyses the code that they do not cover. */
#include "common/unwind/walker.h"
#include "report/unwind/function_bounds.h"
#include "report/unwind/unwind_tables.h"
#include "tests/fuzz/fuzz.h"

enum { WALKS = 16, STACK_SIZE = 512, LOAD_ADDRESS = 0x10000, STACK_ADDRESS = 0x7f000000 };

struct process {
    const struct machine *machine;
    struct unwind_tables tables;
    struct elf_section text;
    uint32_t random;
};

static const struct elf *open_file(void *context, uint32_t object)
{
    const struct process *process = context;
    (void)object;
    return &process->tables.files.code->elf;
}

static struct rule find_rule(void *context, uint32_t object, const struct elf *elf,
                             uint64_t address)
{
    struct process *process = context;
    (void)object, (void)elf;
    return unwind_tables_rule(&process->tables, process->machine, address);
}

static uint32_t next_random(struct process *process)
{
    process->random = process->random * 1664525 + 1013904223;
    return process->random >> 8;
}

static uint64_t offset_in_text(struct process *process)
{
    uint64_t offset = next_random(process) % process->text.size;
    return process->machine->elf_machine == ELF_AARCH64 ? offset / 4 * 4 : offset;
}

/* Most words of a stack that matter point into the code or into the stack. */
static uint64_t plausible_word(struct process *process)
{
    if (next_random(process) % 4 == 0)
        return STACK_ADDRESS + next_random(process) % STACK_SIZE / 8 * 8;
    return LOAD_ADDRESS + process->text.offset + offset_in_text(process);
}

static void walk_once(struct process *process, struct walker *walker,
                      const struct address_space *space)
{
    const struct machine *machine = process->machine;
    uint64_t registers[REGISTER_COUNT];
    uint8_t stack[STACK_SIZE];

    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers[i] = plausible_word(process);
    registers[machine->sp] = STACK_ADDRESS;
    for (size_t at = 0; at < STACK_SIZE; at += machine->word_size) {
        uint64_t word = plausible_word(process);
        memcpy(stack + at, &word, machine->word_size);
    }

    struct sample sample = {
        .ip = registers[machine->pc],
        .user_registers = {machine->word_size == 4 ? REGISTERS_32 : REGISTERS_64,
                           BIT(REGISTER_COUNT) - 1,
                           {(const uint8_t *)registers, REGISTER_COUNT}},
        .user_stack = {stack, sizeof stack},
    };
    struct walk_request request = {machine, space, &sample, .in_user_mode = true};
    const struct walk *walk = walker_walk(walker, &request);
    require(walk->depth <= WALK_DEPTH_MAX && walk->end < STACK_END_COUNT);
    if (stack_end_is_cut(walk->end)) {
        walker_prepare_resume(walker);
        require(walk->proven <= walk->depth);
        touch_span(walk->resume_stack);
    }
}

static void fuzz(struct span input)
{
    struct located_file file = {.path = "input"};
    struct binary_files files = {&file, &file};
    struct process process = {.random = (uint32_t)input.size};
    if (!elf_init(&file.elf, input) || !elf_find_section(&file.elf, ".text", &process.text))
        return;
    process.machine = machine_of_elf(file.elf.machine);
    if (!process.machine->registers || !process.text.size)
        return;

    struct address_space space = {0};
    address_space_map(&space, (struct mapping){LOAD_ADDRESS, LOAD_ADDRESS + input.size, 0, 0});
    unwind_tables_init(&process.tables, files);
    struct function_bounds *bounds = function_bounds_create(files);
    struct walker *walker = walker_create(&(struct rule_source){
        .context = &process,
        .open = open_file,
        .find_rule = find_rule,
        .sites_max = WALKS,
    });

    for (int i = 0; i < WALKS; i++) {
        struct function_extent extent;
        walk_once(&process, walker, &space);
        function_bounds_find(bounds, process.text.address + offset_in_text(&process), &extent);
    }
    walker_destroy(walker);
    function_bounds_destroy(bounds);
    unwind_tables_deinit(&process.tables);
    address_space_deinit(&space);
}
