#include "common/unwind/sites.h"

#include "common/unwind/code/landmarks.h"

static void learn(struct sites *sites, const struct machine *machine, uint64_t offset,
                  struct site *site)
{
    const struct rule_source *source = &sites->source;
    const struct elf *elf = source->open(source->context, site->object);
    uint64_t address;
    struct code code;

    if (!elf || elf->machine != machine->elf_machine)
        return;
    site->call = SITE_NO_CALL;
    if (!elf_address_of_offset(elf, offset - !site->exact, &address) ||
        !code_init(&code, elf, address))
        return;
    uint32_t position = code_position(&code, address) + !site->exact, target;
    site->rule = landmark_signal_return(&code, position);
    if (site->rule.kind != RULE_NONE)
        return;
    if (landmark_call_before(&code, position, &target) != CALL_NONE)
        site->call = SITE_ANY_CALLEE;
    site->rule = source->find_rule(source->context, site->object, elf,
                                   address - (site->exact ? 0 : machine->thumb_bit));
}

uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint64_t offset, bool exact)
{
    struct site site = {.offset = (uint32_t)offset, .object = object, .exact = exact};

    learn(sites, machine, offset, &site);
    hash_index_add(&sites->index, site_hash(object, site.offset), sites->all.count);
    vec_push(&sites->all, site);
    return (uint32_t)sites->all.count - 1;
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
