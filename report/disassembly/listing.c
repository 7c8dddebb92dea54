#include "report/disassembly/listing.h"

#include "common/containers/sorted.h"

const struct frame *listing_sampled_frame(struct profile *profile, const struct bucket *bucket)
{
    const struct frame *frame =
        &profile->frames.items[profile_stack_at(profile, bucket->stack).frames[0]];
    if (!profile->functions.items[frame->function].inlined)
        return frame;
    uint32_t real = profile_frame(profile, frame->binary, frame->location, frame->is_return);
    return &profile->frames.items[real];
}

uint32_t listing_find(const struct listing *listing, uint64_t address)
{
    size_t count = sorted_count_up_to(&listing->instructions, address, address);
    return count ? (uint32_t)count - 1 : NO_ID;
}

void listings_deinit(struct listings *listings)
{
    vec_for_each (struct listing, listing, &listings->of_function) {
        vec_deinit(&listing->instructions);
        vec_deinit(&listing->table_jumps);
        vec_deinit(&listing->places);
    }
    vec_deinit(&listings->of_function);
    vec_for_each (struct source_file, file, &listings->sources)
        source_file_deinit(file);
    vec_deinit(&listings->sources);
    arena_deinit(&listings->storage);
    blob_set_deinit(&listings->files);
}
