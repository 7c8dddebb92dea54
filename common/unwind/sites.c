#include "common/unwind/sites.h"

#include "common/unwind/code/analysis.h"
#include "common/unwind/code/instruction_set.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/sweep.h"

/* The instruction that a site is about: for a return address, the call. */
struct location {
    const struct elf *elf;
    struct code code;
    uint64_t address;
    uint32_t position; /* Of the site itself. */
};

static bool locate(const struct machine *machine, const struct site *site, uint64_t offset,
                   struct location *location)
{
    unsigned back = site->exact ? 0 : 1 + (site->offset & machine->thumb_bit);

    if (!elf_address_of_offset(location->elf, offset - back, &location->address) ||
        !code_init(&location->code, location->elf, location->address))
        return false;
    location->position = code_position(&location->code, location->address) + back;
    return true;
}

static void learn_from_code(const struct rule_source *source, const struct location *location,
                            struct site *site)
{
    const struct code *code = &location->code;
    uint32_t position = location->position, target;

    site->rule = landmark_signal_return(code, position);
    if (site->rule.kind != RULE_NONE)
        return;

    if (site->exact) {
        position = instruction_set_guess(code, position);
    } else if (!landmark_call_before(code, position, &target)) {
        /* No return address, unless the table knows a signal trampoline that we do not. */
        struct rule rule =
            source->find_rule(source->context, site->object, location->elf, location->address);
        if (rule.interrupted)
            site->rule = rule;
        return;
    } else {
        site->call = target == NO_POSITION ? SITE_ANY_CALLEE : SITE_DIRECT_CALL;
        site->callee = site->offset + (target - position);
    }
    site->rule = analysis_rule(
        code, position, site->exact,
        source->find_rule(source->context, site->object, location->elf, location->address));
}

static void learn(const struct rule_source *source, const struct machine *machine, uint64_t offset,
                  struct site *site)
{
    if (site->object == KERNEL_HELPERS) {
        site->call = SITE_NO_CALL;
        site->rule = rule_for_call(TRUST_CODE, ARM_SP, 0);
        site->rule.return_register = ARM_LR;
        return;
    }

    struct location location = {.elf = source->open(source->context, site->object)};
    if (location.elf && location.elf->machine == machine->elf_machine) {
        site->call = SITE_NO_CALL;
        if (locate(machine, site, offset, &location))
            learn_from_code(source, &location, site);
    } else if (source->is_vdso && source->is_vdso(source->context, site->object)) {
        site->call = SITE_VDSO;
        /* The vDSO calls nothing outside itself, so a return to it comes from a signal handler. */
        if (!site->exact && machine->elf_machine == ELF_AARCH64)
            site->rule = landmark_vdso_signal_return();
    }
}

uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint64_t offset, bool exact)
{
    struct site site = {.offset = (uint32_t)offset, .object = object, .exact = exact};

    learn(&sites->source, machine, offset, &site);
    hash_index_add(&sites->index, site_hash(object, site.offset), sites->all.count);
    vec_push(&sites->all, site);
    return (uint32_t)sites->all.count - 1;
}

void sites_measure_callee(const struct sites *sites, const struct machine *machine,
                          struct site *site)
{
    const struct rule_source *source = &sites->source;
    struct location location = {.elf = source->open(source->context, site->object)};

    site->call = SITE_ANY_CALLEE;
    if (!location.elf || !locate(machine, site, site->offset, &location))
        return;

    uint32_t start = location.position + (site->callee - site->offset);
    struct sweep sweep = sweep_function(&location.code, start,
                                        &(struct sweep_options){
                                            .limit = NO_POSITION,
                                            .stop_if_it_may_leave = true,
                                        });
    if (sweep.may_leave)
        return;
    site->call = SITE_KNOWN_CALLEE;
    site->callee &= ~1U;
    site->callee_size = sweep.end - (start & ~1U) + 2; /* A last call returns to the very end. */
}

void sites_trim(struct sites *sites)
{
    if (sites->all.count <= sites->source.sites_max)
        return;
    sites->all.count = 0;
    hash_index_deinit(&sites->index);
}

void sites_deinit(struct sites *sites)
{
    vec_deinit(&sites->all);
    hash_index_deinit(&sites->index);
}
