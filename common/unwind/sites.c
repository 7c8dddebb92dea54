#include "common/unwind/sites.h"

#include "common/memory.h"
#include "common/process/mapping_path.h"
#include "common/unwind/code/analysis.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/lost_link.h"
#include "common/unwind/code/snippet.h"
#include "common/unwind/go_rule.h"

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

static const char *path_of(const struct sites *sites, uint32_t object)
{
    return sites->source.path_of ? sites->source.path_of(sites->source.context, object) : "/";
}

static struct known_object *know_object(struct sites *sites, uint32_t object)
{
    uint32_t id = sites->latest_object;

    if (id >= sites->objects.count || sites->object_keys.keys.items[id].a != object)
        id = sites->latest_object = key_set_intern(&sites->object_keys, object, 0);
    if (id < sites->objects.count)
        return &sites->objects.items[id];

    vec_push(&sites->objects, (struct known_object){0});
    struct known_object *known = vec_last(&sites->objects);
    const struct elf *elf = sites->source.open(sites->source.context, object);
    struct go_table go;
    known->is_generated = !elf && path_is_anonymous(path_of(sites, object));
    if (elf && go_table_init(&go, elf) == GO_TABLE_READ)
        known->go = memcpy(xmalloc(sizeof go), &go, sizeof go);
    return known;
}

bool sites_is_generated(struct sites *sites, uint32_t object)
{
    return object != KERNEL_HELPERS && know_object(sites, object)->is_generated;
}

bool sites_open_segment(struct sites *sites, const struct machine *machine, const struct site *site)
{
    uint32_t offset = instruction_offset(site, machine);
    uint64_t address;
    const struct elf *elf = sites->source.open(sites->source.context, site->object);

    if (elf && sites->object == site->object && sites->code.machine == machine &&
        offset - sites->segment_offset < sites->code.bytes.size)
        return true;

    sites->object = site->object;
    sites->elf = elf;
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

/* Sets what stands before a return address. False if that is no call. */
static bool learn_call(const struct sites *sites, struct site *site, uint32_t position)
{
    uint32_t target;

    if (!landmark_call_before(&sites->code, position, &target))
        return false;
    bool is_direct = target != NO_POSITION;
    site->callee = sites->segment_offset + target;
    site->callee_size = is_direct ? landmark_stack_switch(&sites->code, target) : 0;
    if (site->callee_size && snippet_find(&sites->code, target, &(struct snippet){0}))
        site->callee_size = 0;
    site->call = site->callee_size ? SITE_STACK_SWITCH
                 : is_direct       ? SITE_DIRECT_CALL
                                   : SITE_ANY_CALLEE;
    site->calls_prologue = is_direct && landmark_prologue(&sites->code, target);
    site->may_start_function = target != position && landmark_prologue(&sites->code, position);
    return true;
}

/* No return address, unless the table knows a signal trampoline that we do not. */
static void learn_without_call(const struct sites *sites, struct site *site, uint32_t position)
{
    const struct machine *machine = sites->code.machine;
    struct rule before = table_rule(&(struct lesson){sites, site});

    if (before.interrupted) {
        site->rule = before;
    } else if (machine->decode) {
        site->may_start_function = landmark_function_start(&sites->code, position);
    } else {
        struct rule here = table_rule(
            &(struct lesson){sites, &(struct site){.offset = site->offset, .exact = true}});
        site->may_start_function = here.kind == RULE_OUTERMOST ||
                                   (here.base == machine->sp && here.offset == machine->word_size);
    }
}

static void learn_from_code(struct sites *sites, struct site *site, uint32_t known_rule)
{
    const struct go_table *go = know_object(sites, site->object)->go;
    struct lesson lesson = {sites, site};
    struct question question = {
        .code = &sites->code,
        .position = site->offset - sites->segment_offset,
        .exact = site->exact,
        .known = &sites->known,
        .scratch = &sites->scratch,
        .context = &lesson,
        .table_rule = table_rule,
    };
    struct go_function function;

    sites->known.object = sites->object;
    sites->known.segment_offset = sites->segment_offset;
    bool is_go =
        go && go_table_find(go, sites->code.address + question.position - !site->exact, &function);
    if (known_rule != NO_ID && !is_go) {
        site->rule = sites->known.rules.items[known_rule];
        return;
    }
    const struct trampoline *trampoline = landmark_trampoline(question.code, question.position);
    if (trampoline) {
        site->rule = landmark_signal_rule(trampoline);
        return;
    }

    if (site->exact)
        question.position =
            is_go ? question.position : code_instruction_set(question.code, question.position);
    else if (is_go && go_is_returned_into(&function))
        site->call = SITE_ANY_CALLEE;
    else if (!learn_call(sites, site, question.position)) {
        learn_without_call(sites, site, question.position);
        return;
    }
    site->rule = is_go ? go_rule(go, &function, &question) : analysis_rule(&question);
}

static void learn_of_getcontext(struct sites *sites, struct site *site, uint32_t position)
{
    enum { CONTEXT_REGISTER_BIT = 1 }; /* It uses the first preserved register. */
    bool has_called;
    uint32_t start = lost_link_getcontext(&sites->code, position, &has_called);

    if (start == NO_POSITION)
        return;
    if (!has_called) {
        site->rule = rule_at_entry(sites->code.machine, TRUST_CODE);
        site->rule.lost = CONTEXT_REGISTER_BIT;
        return;
    }

    struct known_object *known = know_object(sites, site->object);
    if (!known->swapcontext)
        known->swapcontext = lost_link_find_swapcontext(&sites->code, start);
    if (known->swapcontext == NO_POSITION)
        return;
    site->link = LINK_IN_CONTEXT;
    site->caller = sites->segment_offset + known->swapcontext;
    site->rule =
        (struct rule){.kind = RULE_NONE, .trust = TRUST_TABLE, .lost = CONTEXT_REGISTER_BIT};
}

/* The rule alone excludes most sites from what lost_link.h knows. */
static bool may_lose_link(const struct machine *machine, const struct rule *rule)
{
    enum { UNWINDER_FRAME_MIN = 1900, UNWINDER_FRAME_MAX = 4096 };

    if (!machine->saves_by_push)
        return !rule->offset ||
               (rule->offset >= UNWINDER_FRAME_MIN && rule->offset <= UNWINDER_FRAME_MAX);
    return !rule_is_firm(rule) ||
           (rule->offset <= machine->word_size && rule->return_register != machine->link);
}

/* Corrects what learn_from_code() has found. */
static void learn_of_lost_link(struct sites *sites, struct site *site)
{
    const struct code *code = &sites->code;
    uint32_t position = site->offset - sites->segment_offset;
    struct rule *rule = &site->rule;

    if (!code->machine->decode || (!site->exact && site->call == SITE_NO_CALL) ||
        !may_lose_link(code->machine, rule))
        return;
    if (!code->machine->saves_by_push) {
        if (rule->offset && !rule->lost && lost_link_in_unwinder(code, position, site->exact))
            site->link = LINK_IN_UNWINDER;
        else if (site->exact && rule->offset == 0 && lost_link_at_handover(code, position))
            rule->kind = RULE_NONE;
    } else {
        position = site->exact ? code_instruction_set(code, position) : position;
        if (rule->kind == RULE_OUTERMOST ? lost_link_in_end_cleanup(code, position)
                                         : lost_link_in_restore(code, position))
            rule->kind = RULE_NONE;
        if (!rule_is_firm(rule) || rule->kind == RULE_OUTERMOST)
            learn_of_getcontext(sites, site, position);
    }
}

static struct rule helper_rule(const struct machine *machine, uint32_t offset, bool kernel_is_wide)
{
    uint32_t address = machine->helpers[0].start + offset;
    const struct kernel_helper *helper = machine_helper_at(machine, address);
    struct rule rule = rule_at_entry(machine, TRUST_CODE);

    if (address - helper->start - 1 >= helper->framed_size[kernel_is_wide])
        return rule;
    /* A kernel for one CPU pops them earlier. */
    rule.precision = SP_AT_MOST;
    rule.offset = helper->pushed * machine->word_size;
    for (int i = 0; i < helper->pushed; i++)
        rule_place_register(&rule, machine, (size_t)i,
                            (struct place){PLACE_FROM_CFA, i * machine->word_size - rule.offset});
    return rule;
}

/* The kernel's own code calls nothing outside itself, so a return to it is a signal handler's. */
static void learn_without_file(const struct sites *sites, const struct machine *machine,
                               struct site *site)
{
    const char *path = path_of(sites, site->object);

    site->call = path_is_vdso(path) ? SITE_VDSO : SITE_UNREADABLE;
    if (site->call == SITE_VDSO && !site->exact && machine->vdso_trampoline)
        site->rule = landmark_signal_rule(machine->vdso_trampoline);
    if (strcmp(path, SIGNAL_PAGE_PATH) == 0 && machine->plain_signal_mark)
        site->rule = landmark_signal_rule(&(struct trampoline){SIGNAL_FRAME_BY_MARK, 0, 0, {0}});
}

struct site *sites_make(struct sites *sites, uint32_t object, uint32_t offset, bool exact)
{
    enum { SITES_AT_FIRST = 4096 }; /* Pages that are never touched cost nothing. Copying does. */

    vec_reserve(&sites->all, MAX(sites->all.count + 1, SITES_AT_FIRST));
    hash_index_add(&sites->index, hash_file_offset(object, offset), sites->all.count);

    struct site *site = &sites->all.items[sites->all.count++];
    *site = (struct site){.offset = offset, .object = object, .exact = exact, .call = SITE_NO_CALL};
    return site;
}

/* Lets the site of an interrupted pc stand for all the code that has its known rule. */
static void share(struct sites *sites, const struct machine *machine, const struct site *site,
                  uint32_t rule)
{
    if (!site->exact || !site->plain || may_lose_link(machine, &site->rule) ||
        site->object == KERNEL_HELPERS || know_object(sites, site->object)->go)
        return;
    if (rule == NO_ID)
        rule = known_code_find_pc(&sites->known, site->object, site->offset, machine->thumb_bit);
    if (rule == NO_ID)
        return;
    while (sites->of_rule.count <= rule)
        vec_push(&sites->of_rule, NO_ID);
    sites->of_rule.items[rule] = (uint32_t)(site - sites->all.items);
}

uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint32_t offset, bool exact)
{
    struct site *site = sites_make(sites, object, offset, exact);
    uint32_t known_rule =
        exact ? known_code_find_pc(&sites->known, object, offset, machine->thumb_bit) : NO_ID;

    if (object == KERNEL_HELPERS) {
        site->rule = helper_rule(machine, offset, sites->kernel_is_wide);
    } else if (sites_open_segment(sites, machine, site)) {
        learn_from_code(sites, site, known_rule);
        learn_of_lost_link(sites, site);
    } else if (!sites->elf) {
        learn_without_file(sites, machine, site);
    }
    site->simple = rule_is_simple(&site->rule) && site->link == LINK_BY_RULE;
    site->plain = site->simple && rule_is_plain(&site->rule, machine);
    int base =
        site->rule.base == machine->sp ? -1 : machine_preserved_index(machine, site->rule.base);
    site->base_index = base < 0 ? PRESERVED_MAX + 1 : (uint8_t)base;
    share(sites, machine, site, known_rule);
    return (uint32_t)sites->all.count - 1;
}

static void forget_all(struct sites *sites)
{
    vec_for_each (struct known_object, known, &sites->objects)
        free(known->go);
    sites->objects.count = sites->all.count = sites->of_rule.count = 0;
    key_set_deinit(&sites->object_keys);
    hash_index_deinit(&sites->index);
    known_code_deinit(&sites->known);
}

void sites_trim(struct sites *sites)
{
    if (sites->all.count > sites->source.sites_max)
        forget_all(sites);
}

void sites_deinit(struct sites *sites)
{
    forget_all(sites);
    scratch_deinit(&sites->scratch);
    vec_deinit(&sites->objects);
    vec_deinit(&sites->of_rule);
    vec_deinit(&sites->all);
}
