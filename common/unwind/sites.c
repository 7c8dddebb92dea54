#include "common/unwind/sites.h"

#include "common/memory.h"
#include "common/process/mapping_path.h"
#include "common/unwind/code/analysis.h"
#include "common/unwind/code/from_start.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/sweep.h"
#include "common/unwind/code/to_return.h"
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

static const struct known_object *know_object(struct sites *sites, uint32_t object)
{
    uint32_t id = key_set_intern(&sites->object_keys, object, 0);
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

/* Makes the site's segment the current one. If it cannot, `elf` tells whether the file is there. */
static bool open_segment(struct sites *sites, const struct machine *machine,
                         const struct site *site)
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

/* Known code also tells its instruction set, which a pc does not. */
static bool take_known_rule(const struct question *question, struct site *site)
{
    uint32_t thumb_bit = question->code->machine->thumb_bit;
    uint32_t id = known_code_find(question->known, question->position | thumb_bit);

    if (id == NO_ID && thumb_bit)
        id = known_code_find(question->known, question->position);
    if (id != NO_ID)
        site->rule = question->known->rules.items[id];
    return id != NO_ID;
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

static void learn_from_code(struct sites *sites, struct site *site)
{
    const struct go_table *go = know_object(sites, site->object)->go;
    struct lesson lesson = {sites, site};
    struct question question = {
        .code = &sites->code,
        .position = site->offset - sites->segment_offset,
        .exact = site->exact,
        .known = &sites->known,
        .context = &lesson,
        .table_rule = table_rule,
    };
    struct go_function function;

    sites->known.object = sites->object;
    sites->known.segment_offset = sites->segment_offset;
    site->rule = landmark_signal_return(question.code, question.position);
    if (site->rule.kind != RULE_NONE)
        return;

    bool is_go =
        go && go_table_find(go, sites->code.address + question.position - !site->exact, &function);
    if (site->exact && !is_go && take_known_rule(&question, site))
        return;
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

static struct rule helper_rule(const struct machine *machine, uint32_t offset)
{
    uint32_t address = machine->helpers[0].start + offset;
    const struct kernel_helper *helper = machine_helper_at(machine, address);
    struct rule rule = rule_at_entry(machine, TRUST_CODE);

    if (address - helper->start - 1 >= helper->framed_size)
        return rule;
    /* Kernels differ by an instruction or two in where it pops them. */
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

static uint32_t keep(struct sites *sites, struct site site)
{
    site.caller_version = UINT64_MAX;
    hash_index_add(&sites->index, site_hash(site.object, site.offset), sites->all.count);
    vec_push(&sites->all, site);
    return (uint32_t)sites->all.count - 1;
}

uint32_t sites_add(struct sites *sites, const struct machine *machine, uint32_t object,
                   uint32_t offset, bool exact)
{
    struct site site = {.offset = offset, .object = object, .exact = exact, .call = SITE_NO_CALL};

    if (object == KERNEL_HELPERS)
        site.rule = helper_rule(machine, offset);
    else if (open_segment(sites, machine, &site))
        learn_from_code(sites, &site);
    else if (!sites->elf)
        learn_without_file(sites, machine, &site);
    site.plain = rule_is_plain(&site.rule, machine) && rule_is_firm(&site.rule);
    return keep(sites, site);
}

/* JIT code has no tables and no known starts, and what lies beside it may be anything. So only the
 * way to a return is believed. Failing that, the code is taken to keep a frame pointer. */
static void learn_generated(struct site *site, const struct code *code, uint64_t pc)
{
    struct known_code known = {0};
    struct question question = {code, code_position(code, pc), site->exact, .known = &known};

    if (site->exact)
        question.position = code_instruction_set(code, question.position);
    else if (!landmark_call_before(code, question.position, &(uint32_t){0}))
        return;
    struct rule rule = rule_by_return(&question);
    known_code_deinit(&known);
    if (rule.kind == RULE_CALL && rule_is_firm(&rule))
        site->rule = rule;
}

uint32_t sites_find_generated(struct sites *sites, const struct machine *machine,
                              const struct sample *sample, const struct mapping *mapping,
                              uint64_t pc, bool exact)
{
    const struct rule_source *source = &sites->source;
    uint32_t object = GENERATED_CODE | ((uint32_t)sample->pid & INT32_MAX >> 1);
    uint32_t id = sites_find(sites, object, (uint32_t)pc, exact),
             now = (uint32_t)(sample->time >> 30);
    bool is_new = id == NO_ID;

    if (is_new)
        id = keep(sites, (struct site){.offset = (uint32_t)pc,
                                       .object = object,
                                       .exact = exact,
                                       .call = SITE_UNREADABLE,
                                       .rule = rule_of_frame_record(machine)});
    struct site *site = &sites->all.items[id];
    if (!source->read_memory || !machine->decode || (!is_new && now - site->learnt_at < 2))
        return id;

    site->learnt_at = now;
    if (code_window_move(&sites->window, source->read_memory, sample, mapping, pc)) {
        sites->window.code.machine = machine;
        site->rule = rule_of_frame_record(machine);
        learn_generated(site, &sites->window.code, pc);
    }
    return id;
}

bool sites_starts_function_of(struct sites *sites, const struct machine *machine,
                              const struct site *site, const struct site *callee)
{
    enum { FUNCTION_SIZE_MAX = 1 << 16 };
    uint32_t distance = callee->offset - site->offset;

    if (callee->object != site->object || distance >= FUNCTION_SIZE_MAX ||
        !open_segment(sites, machine, site))
        return false;
    uint32_t start = site->offset - sites->segment_offset;
    struct sweep sweep =
        sweep_function(&sites->code, start, &(struct sweep_options){.limit = start + distance + 2});
    return sweep.end > (start & ~1U) + distance - !callee->exact;
}

/* No branch leads to the landing pads of exceptions, which lie behind a function's other code. */
static bool has_landing_pad_that_leaves(const struct code *code, uint32_t end, uint32_t thumb)
{
    enum { PADS_MAX = 4, PAD_SIZE_MAX = 256 };

    for (int i = 0; i < PADS_MAX; i++) {
        uint32_t start = sweep_skip_padding(code, end) | thumb;
        if (landmark_prologue(code, start))
            break;
        struct sweep pad =
            sweep_function(code, start, &(struct sweep_options){.limit = start + PAD_SIZE_MAX});
        if (pad.pops_unmade_frame && pad.may_leave)
            return true;
        end = pad.end;
    }
    return false;
}

/* A function saves its return address at most once. So if just the save that the rule needs lies
 * between the callee's start and the pc, no other function does. Few functions are so large that
 * it pays to look further than their beginning. */
bool sites_reach_callee(struct sites *sites, const struct machine *machine, struct site *site,
                        const struct site *callee)
{
    enum { LOOK_MAX = 2048, DISTANCE_MAX = 1 << 16 };
    uint32_t distance = (callee->offset & ~1U) - (site->callee & ~1U);

    if (callee->object != site->object || distance > DISTANCE_MAX || !rule_is_firm(&callee->rule) ||
        !open_segment(sites, machine, site))
        return false;
    uint32_t start = site->callee - sites->segment_offset;
    if (count_link_saves(&sites->code, start, start + MIN(distance, LOOK_MAX)) !=
        (callee->rule.return_register == NO_REGISTER))
        return false;
    site->callee_size = (distance < LOOK_MAX ? distance : DISTANCE_MAX) + 2;
    return true;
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
    if (sweep.saves_link && has_landing_pad_that_leaves(&sites->code, sweep.end, start & 1))
        return;
    site->call = SITE_KNOWN_CALLEE;
    site->callee_size = sweep.end - (start & ~1U) + 2; /* A last call returns to the very end. */
}

static void forget_all(struct sites *sites)
{
    vec_for_each (struct known_object, known, &sites->objects)
        free(known->go);
    sites->objects.count = sites->all.count = 0;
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
    vec_deinit(&sites->objects);
    vec_deinit(&sites->all);
    code_window_deinit(&sites->window);
}
