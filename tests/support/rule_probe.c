/* Answers questions about one ELF file, a line each, for tests to compare with binutils.
 *
 *     dwarf ADDRESS, exidx ADDRESS    the rule from that table
 *     pc ADDRESS, return ADDRESS      the rule from the code alone
 *     function ADDRESS                start, end and instruction set
 *     callee ADDRESS                  where a function ends, or "open" if it may leave by a jump */
#include <inttypes.h>
#include <stdio.h>

#include "common/machine/table.h"
#include "common/unwind/code/analysis.h"
#include "common/unwind/code/sweep.h"
#include "report/host/host.h"
#include "report/unwind/cfi_rule.h"
#include "report/unwind/exidx_rule.h"
#include "report/unwind/function_bounds.h"
#include "report/unwind/unwind_tables.h"

/* Such as "call sure 13+16 ra=c-4 4=c-8". */
static void print_rule(struct rule rule, const struct machine *machine)
{
    static const char *const kinds[] = {"none", "call", "signal", "outermost"};

    printf("%s", kinds[rule.kind]);
    if (rule.kind != RULE_CALL)
        return;
    printf(" %s %s%d%+d", rule.trust == TRUST_GUESS ? "guess" : "sure", rule.indirect ? "*" : "",
           rule.base, rule.offset);
    if (rule.return_register == NO_REGISTER)
        printf(" ra=c%+d", rule.return_slot);
    else
        printf(" ra=r%d", rule.return_register);
    for (unsigned i = 0; i < machine->preserved_count; i++) {
        if (rule.saved >> i & 1)
            printf(" %d=c%+d", machine->preserved[i], rule_slot(&rule, i));
        else if (rule.lost >> i & 1)
            printf(" %d=lost", machine->preserved[i]);
    }
}

static struct rule no_table(void *context)
{
    (void)context;
    return (struct rule){.kind = RULE_NONE};
}

/* Answers build on earlier ones, as they do in a walker. */
static struct known_code known;
static struct scratch scratch;

static void print_analysis(const struct code *code, uint32_t position, bool exact)
{
    struct question question = {code, position, exact, &known, &scratch, NULL, no_table};
    print_rule(analysis_rule(&question), code->machine);
}

static void answer_from_code(const struct code *code, const char *question, uint32_t position)
{
    if (strcmp(question, "callee") == 0) {
        struct sweep sweep =
            sweep_function(code, position, &(struct sweep_options){.limit = NO_POSITION});
        if (sweep.may_leave)
            printf("open");
        else
            printf("%" PRIx64, code->address + sweep.end);
    } else if (strcmp(question, "pc") == 0) {
        position = code_instruction_set(code, position);
        printf("%s ", position & 1 ? "thumb" : "arm");
        print_analysis(code, position, true);
    } else {
        print_analysis(code, position, false);
    }
}

static void answer(struct unwind_tables *tables, struct function_bounds *bounds,
                   const char *question, uint64_t address)
{
    const struct elf *elf = &tables->files.code->elf;
    const struct machine *machine = machine_of_elf(elf->machine);
    struct function_extent extent;
    struct code code;

    if (strcmp(question, "dwarf") == 0) {
        print_rule(unwind_tables_rule(tables, machine, address), machine);
    } else if (strcmp(question, "exidx") == 0) {
        print_rule(exidx_rule_at(&tables->exidx, address), machine);
    } else if (strcmp(question, "function") == 0) {
        if (function_bounds_find(bounds, address, &extent))
            printf("%" PRIx64 " %" PRIx64 " %s", extent.start, extent.end,
                   extent.thumb ? "thumb" : "arm");
    } else if (code_init(&code, machine, elf, address)) {
        answer_from_code(&code, question, code_position(&code, address));
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct located_file file = {.path = argv[argc - 1]};
    struct binary_files files = {&file, &file};
    struct unwind_tables tables;
    struct span image;
    char line[64];

    if (!host_map(file.path, &image) || !elf_init(&file.elf, image))
        return 1;
    unwind_tables_init(&tables, files);
    struct function_bounds *bounds = function_bounds_create(files);
    while (fgets(line, sizeof line, stdin)) {
        char *space = strchr(line, ' ');
        if (!space)
            return 1;
        *space = '\0';
        answer(&tables, bounds, line, strtoull(space + 1, NULL, 16));
    }
    function_bounds_destroy(bounds);
    unwind_tables_deinit(&tables);
    return 0;
}
