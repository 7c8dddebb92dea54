#include "common/unwind/generated_code.h"

#include "common/memory.h"
#include "common/unwind/code/landmarks.h"
#include "common/unwind/code/to_return.h"

/* Analysis mostly looks ahead, for a return. */
enum { BEHIND = 4 << 10, WINDOW_SIZE = 16 << 10 };

/* Sets its `code` to what lies around `pc`. False if that cannot be had. */
static bool move_window(struct code_window *window, const struct rule_source *source,
                        const struct sample *sample, const struct mapping *mapping, uint64_t pc)
{
    uint64_t start = (pc - MIN(pc - mapping->start, BEHIND)) & ~UINT64_C(3);
    size_t size = (size_t)MIN(mapping->end - start, WINDOW_SIZE);
    uint8_t *fresh = xmalloc(size);

    if (source->read_memory(sample->tid, start, fresh, size)) {
        free(window->storage);
        *window = (struct code_window){
            sample->pid, {.bytes = {fresh, size}, .address = start, .entry = NO_POSITION}, fresh};
    } else {
        free(fresh);
    }
    return window->pid == sample->pid && code_position(&window->code, pc) != NO_POSITION;
}

/* JIT code has no tables and no known starts, and what lies beside it may be anything. So only the
 * way to a return is believed. Failing that, the code is taken to keep a frame pointer. */
static void learn_generated(struct sites *sites, struct site *site, const struct code *code,
                            uint64_t pc)
{
    struct known_code known = {0};
    struct question question = {code, code_position(code, pc), site->exact, .known = &known,
                                .scratch = &sites->scratch};

    if (site->exact)
        question.position = code_instruction_set(code, question.position);
    else if (!landmark_call_before(code, question.position, &(uint32_t){0}))
        return;
    struct rule rule = rule_by_return(&question);
    known_code_deinit(&known);
    if (rule.kind == RULE_CALL && rule_is_firm(&rule))
        site->rule = rule;
}

uint32_t generated_code_site(struct sites *sites, struct code_window *window,
                             const struct walk_request *request, const struct mapping *mapping,
                             uint64_t pc, bool exact)
{
    const struct machine *machine = request->machine;
    const struct sample *sample = request->sample;
    const struct rule_source *source = &sites->source;
    uint32_t object = GENERATED_CODE | ((uint32_t)sample->pid & INT32_MAX >> 1);
    uint32_t id = sites_find(sites, object, (uint32_t)pc, exact),
             now = (uint32_t)(sample->time >> 30);
    bool is_new = id == NO_ID;

    if (is_new) {
        id = (uint32_t)sites->all.count;
        struct site *fresh = sites_make(sites, object, (uint32_t)pc, exact);
        fresh->call = SITE_UNREADABLE;
        fresh->rule = rule_of_frame_record(machine);
    }
    struct site *site = &sites->all.items[id];
    if (!source->read_memory || !machine->decode || (!is_new && now - site->learnt_at < 2))
        return id;

    site->learnt_at = now;
    if (move_window(window, source, sample, mapping, pc)) {
        window->code.machine = machine;
        site->rule = rule_of_frame_record(machine);
        learn_generated(sites, site, &window->code, pc);
    }
    return id;
}

void code_window_deinit(struct code_window *window)
{
    free(window->storage);
}
