#include "common/unwind/sites.h"

#include "common/unwind/code/analysis.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/sweep.h"

/* A site being learnt. */
struct lesson {
    const struct sites *sites;
    const struct site *site;
};

/* Of the instruction that a site is about: for a return address, of the call's last byte. */
static uint32_t instruction_offset(const struct site *site, const struct machine *machine)
{
    return site->offset - (site->exact ? 0 : 1 + (site->offset & machine->thumb_bit));
}

/* Makes the site's segment the current one. If it cannot, `elf` tells whether the file is there. */
static bool open_segment(struct sites *sites, const struct machine *machine,
                         const struct site *site)
{
    uint32_t offset = instruction_offset(site, machine);
    uint64_t address;

    if (sites->object == site->object && sites->code.machine == machine &&
        offset - sites->segment_offset < sites->code.bytes.size)
        return true;

    sites->object = site->object;
    sites->elf = sites->source.open(sites->source.context, site->object);
    if (sites->elf && sites->elf->machine != machine->elf_machine)
        sites->elf = NULL;
    if (!sites->elf || !elf_address_of_offset(sites->elf, offset, &address) ||
        !code_init(&sites->code, machine, sites->elf, address)) {
        sites->code = (struct code){0};
        return false;
    }
    sites->segment_offset = offset - code_position(&sites->code, address);
    return true;
}

static struct rule table_rule(void *context)
{
    const struct lesson *lesson = context;
    const struct sites *sites = lesson->sites;
    uint32_t position =
        instruction_offset(lesson->site, sites->code.machine) - sites->segment_offset;

    return sites->source.find_rule(sites->source.context, sites->object, sites->elf,
                                   sites->code.address + position);
}

static const struct rule *known_rule(void *context, uint32_t position, bool exact)
{
    const struct sites *sites = ((const struct lesson *)context)->sites;
    uint32_t id = sites_find(sites, sites->object,
                             sites->segment_offset + (exact ? position & ~1U : position), exact);

    return id == NO_ID ? NULL : &sites->all.items[id].rule;
}

static void learn_from_code(const struct sites *sites, struct site *site)
{
    struct lesson lesson = {sites, site};
    struct question question = {
        .code = &sites->code,
        .position = site->offset - sites->segment_offset,
        .exact = site->exact,
        .context = &lesson,
        .table_rule = table_rule,
        .known_rule = known_rule,
    };
    uint32_t target;

    site->rule = landmark_signal_return(question.code, question.position);
    if (site->rule.kind != RULE_NONE)
        return;

    if (site->exact) {
        question.position = code_instruction_set(question.code, question.position);
    } else if (landmark_call_before(question.code, question.position, &target)) {
        site->call = target == NO_POSITION ? SITE_ANY_CALLEE : SITE_DIRECT_CALL;
        site->callee = sites->segment_offset + target;
    } else {
        /* No return address, unless the table knows a signal trampoline that we do not. */
        struct rule rule = table_rule(&lesson);
        if (rule.interrupted)
            site->rule = rule;
        return;
    }
    site->rule = analysis_rule(&question);
}

static void learn(struct sites *sites, const struct machine *machine, struct site *site)
{
    const struct rule_source *source = &sites->source;

    if (site->object == KERNEL_HELPERS) {
        site->rule = rule_at_entry(machine, TRUST_CODE);
    } else if (open_segment(sites, machine, site)) {
        learn_from_code(sites, site);
    } else if (!sites->elf) {
        bool is_vdso = source->is_vdso && source->is_vdso(source->context, site->object);
        site->call = is_vdso ? SITE_VDSO : SITE_UNREADABLE;
        /* The vDSO calls nothing outside itself, so a return to it comes from a signal handler. */
        if (is_vdso && !site->exact && machine->vdso_trampoline)
            site->rule = landmark_signal_rule(machine->vdso_trampoline);
    }
}

uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint32_t offset, bool exact)
{
    struct site site = {.offset = offset, .object = object, .exact = exact, .call = SITE_NO_CALL};

    site.caller_version = UINT64_MAX;
    learn(sites, machine, &site);
    site.plain = rule_is_plain(&site.rule, machine) && rule_is_firm(&site.rule);
    hash_index_add(&sites->index, site_hash(object, offset), sites->all.count);
    vec_push(&sites->all, site);
    return (uint32_t)sites->all.count - 1;
}

void sites_measure_callee(struct sites *sites, const struct machine *machine, struct site *site)
{
    const struct sweep_options options = {.limit = NO_POSITION, .stop_if_it_may_leave = true};

    site->call = SITE_ANY_CALLEE;
    if (!open_segment(sites, machine, site))
        return;

    uint32_t start = site->callee - sites->segment_offset;
    struct sweep sweep = sweep_function(&sites->code, start, &options);
    if (sweep.may_leave || sweep.end <= start) /* The call may be to another segment. */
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
