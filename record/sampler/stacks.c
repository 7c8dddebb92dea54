#include "record/sampler/stacks.h"

#include "common/diag.h"
#include "common/perf/extension.h"
#include "record/records.h"

enum { STORED_ENDS_MAX = 4096 }; /* Beyond that they are forgotten, and stored again. */
enum { FIXED_FIELDS_MAX = 128 + 8 * WALK_REGISTERS_MAX };
enum { FRAME_START_SIZE = 64, GROWTH_WORTH_A_WARNING = 4 << 20 };

void stacks_init(struct stacks *stacks, const struct binaries *binaries, struct hits *hits)
{
    *stacks = (struct stacks){.binaries = binaries, .hits = hits};
    stacks->unwinder = device_unwinder_create(binaries);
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

    const struct binary *binary = binaries_find(stacks->binaries, mapping->object);
    uint64_t location = mapping_file_offset(mapping, pc);
    if (stacks->stored_ends.keys.count == STORED_ENDS_MAX)
        key_set_deinit(&stacks->stored_ends);
    size_t known = stacks->stored_ends.keys.count;
    if (!binary || !binary->is_readable ||
        key_set_intern(&stacks->stored_ends, binary->id, location) < known)
        return;

    size_t start = extension_begin(out, EXTENSION_STACK_ENDS);
    extension_put_binary(out, &(struct extension_binary){binary->path, binary->identity});
    extension_put_stack_end(out, &(struct extension_stack_end){(uint8_t)walk->end, location});
    extension_end_list(out, start);
}

const struct walk *stacks_walk(struct stacks *stacks, const struct address_space *space,
                               const struct attr *attr, const struct sample *sample,
                               struct buffer *out)
{
    const struct walk *walk = device_unwinder_walk(stacks->unwinder, space, attr, sample);

    stacks->walked++;
    hits_add_walk(stacks->hits, space, walk);
    /* Our libunwind cannot read their tables, so where we stopped tells the host nothing. */
    if (sizeof(void *) == 4 && sample->user_registers.abi == REGISTERS_64)
        stacks->saw_wider_process = true;
    else if (walk->end != STACK_WHOLE && !stack_end_is_final(walk->end))
        store_end(stacks, space, walk, out);
    return walk;
}

/* Nearly every sample comes here, so the frames are spliced into the kernel's bytes, at a third of
 * the cost of encoding them anew. We ask for no field behind the registers and the stack. */
static void splice_whole(const struct walk *walk, struct span record, const struct sample *sample,
                         struct buffer *out)
{
    size_t chain_at = (size_t)(sample->chain.data - record.data);
    size_t chain_end = chain_at + 8 * sample->chain.count, added = 8 * (1 + walk->depth);
    size_t abi_at = (size_t)(sample->user_registers.values.data - record.data) - 8;
    uint16_t size = (uint16_t)(abi_at + added + 16);
    uint8_t *copy = buffer_extend(out, size);

    memcpy(copy, record.data, chain_end);
    memcpy(copy + offsetof(struct record_header, size), &size, sizeof size);
    store_u64(copy + chain_at - 8, sample->chain.count + 1 + walk->depth);
    store_u64(copy + chain_end, CONTEXT_USER);
    memcpy(copy + chain_end + 8, walk->pcs, added - 8);
    if (abi_at > chain_end)
        memcpy(copy + chain_end + added, record.data + chain_end, abi_at - chain_end);
    store_u64(copy + size - 16, REGISTERS_NONE);
    store_u64(copy + size - 8, 0);
}

static void add_frames(struct stacks *stacks, const struct walk *walk, size_t depth,
                       struct sample *sample)
{
    struct buffer *chain = &stacks->chain;

    chain->size = 0;
    buffer_put(chain, sample->chain.data, 8 * sample->chain.count);
    buffer_put_u64(chain, CONTEXT_USER);
    buffer_put(chain, walk->pcs, 8 * depth);
    sample->chain = (struct words){chain->data, chain->size / 8};
}

/* This can fill a disk, so it cannot wait for the closing summary. */
static void watch_growth(struct stacks *stacks, size_t kept)
{
    stacks->kept_bytes += kept;
    if (stacks->told_of_growth || stacks->kept_bytes < GROWTH_WORTH_A_WARNING ||
        2 * stacks->finished >= stacks->walked)
        return;
    stacks->told_of_growth = true;
    warn("most stacks cannot be finished here, so the file grows by %llu bytes of stack for each "
         "sample; ship the programs with unwind tables, or lower BYTES in --call-graph",
         (unsigned long long)(stacks->kept_bytes / stacks->walked));
}

void stacks_encode(struct stacks *stacks, const struct walk *walk, const struct attr *attr,
                   struct span record, struct sample *sample, struct buffer *out)
{
    bool is_whole = walk->end == STACK_WHOLE;
    size_t size = FIXED_FIELDS_MAX + sample->raw.size + (is_whole ? 0 : walk->resume_stack.size) +
                  8 * (sample->chain.count + walk->depth + sample->branches.count);
    /* If the frames and the rest do not fit in one record, the host does it all. */
    bool fits = size <= RECORD_SIZE_MAX;

    if (LIKELY(is_whole && fits)) {
        splice_whole(walk, record, sample, out);
        stacks->finished++;
        return;
    }
    uint64_t reason = walk->end;
    if (stack_end_is_final(walk->end) && size - walk->resume_stack.size <= RECORD_SIZE_MAX) {
        add_frames(stacks, walk, walk->depth, sample);
        sample->user_registers = (struct registers){.abi = REGISTERS_NONE};
        sample->user_stack = (struct span){(const uint8_t *)&reason, sizeof reason};
        stacks->finished++;
    } else if (walk->proven && fits) {
        add_frames(stacks, walk, walk->proven, sample);
        sample->user_registers = walk->resume_registers;
        sample->user_stack = walk->resume_stack;
    }
    /* The host needs none of a frame that reaches past the copy, to stop at the same place. */
    if (walk->end == STACK_COPY_SHORT && walk->proven + 1 == walk->depth && fits)
        sample->user_stack.size = MIN(sample->user_stack.size, FRAME_START_SIZE);
    watch_growth(stacks, sample->user_stack.size);
    sample_encode(attr, sample, header_at(record.data).misc, out);
}
