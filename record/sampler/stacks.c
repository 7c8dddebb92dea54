#include "record/sampler/stacks.h"

#include "common/perf/extension.h"

enum { FIXED_FIELDS_MAX = 128 + 8 * WALK_REGISTERS_MAX };

static const struct elf *load_object(void *context, uint32_t object)
{
    const struct stacks *stacks = context;
    const struct binary *binary = stacks->binaries->all.items[object];

    return binary->is_readable ? &binary->elf : NULL;
}

void stacks_init(struct stacks *stacks, const struct binaries *binaries, struct hits *hits)
{
    *stacks = (struct stacks){.binaries = binaries, .hits = hits};
    stacks->unwinder = device_unwinder_create(load_object, stacks);
}

void stacks_deinit(struct stacks *stacks)
{
    device_unwinder_destroy(stacks->unwinder);
    buffer_deinit(&stacks->chain);
    key_set_deinit(&stacks->stored_ends);
}

/* A host that lacks the binary stops at the same place, and would blame only that lack. */
static void store_end(struct stacks *stacks, const struct address_space *space,
                      const struct walk *walk, struct buffer *out)
{
    uint64_t pc = walk->proven < walk->depth ? walk->pcs[walk->proven] : 0;
    const struct mapping *mapping = address_space_find(space, pc);
    if (!mapping)
        return;

    const struct binary *binary = stacks->binaries->all.items[mapping->object];
    uint64_t location = mapping_file_offset(mapping, pc);
    size_t known = stacks->stored_ends.keys.count;
    if (!binary->is_readable || key_set_intern(&stacks->stored_ends, binary->id, location) < known)
        return;

    size_t start = extension_begin(out, EXTENSION_STACK_ENDS);
    extension_put_binary(out, &(struct extension_binary){binary->path, binary->build_id});
    extension_put_stack_end(out, &(struct extension_stack_end){(uint8_t)walk->end, location});
    extension_end_list(out, start);
}

static void extend_chain(struct stacks *stacks, struct sample *sample, const uint64_t *pcs,
                         size_t count)
{
    stacks->chain.size = 0;
    uint8_t *chain = buffer_extend(&stacks->chain, 8 * (sample->chain.count + 1 + count));
    memcpy(chain, sample->chain.data, 8 * sample->chain.count);
    memcpy(chain + 8 * sample->chain.count, &(uint64_t){CONTEXT_USER}, 8);
    memcpy(chain + 8 * (sample->chain.count + 1), pcs, 8 * count);
    sample->chain = (struct words){chain, stacks->chain.size / 8};
}

void stacks_unwind(struct stacks *stacks, const struct address_space *space, struct sample *sample,
                   struct buffer *out)
{
    const struct walk *walk = device_unwinder_walk(stacks->unwinder, space, sample);
    bool is_whole = walk->end == STACK_WHOLE;
    size_t frames = is_whole ? walk->depth : walk->proven;
    struct span rest = is_whole ? (struct span){0} : walk->resume_stack;

    stacks->walked++;
    hits_add_walk(stacks->hits, space, walk);
    if (!is_whole)
        store_end(stacks, space, walk, out);

    /* If the frames and the rest do not fit in one record, the host does it all. */
    size_t size = FIXED_FIELDS_MAX + sample->raw.size + rest.size +
                  8 * (sample->chain.count + frames + sample->branches.count);
    if (frames == 0 || size > RECORD_SIZE_MAX)
        return;
    extend_chain(stacks, sample, walk->pcs, frames);
    sample->user_registers = is_whole ? (struct registers){0} : walk->resume_registers;
    sample->user_stack = rest;
    stacks->finished += is_whole;
}
