#include "report/views/script/held_sample.h"

#include <time.h>

bool held_sample_wall_clock(const struct held_sample *sample, char text[WALL_CLOCK_SIZE])
{
    if (!sample->recording->has_wall_clock ||
        !(held_sample_event(sample)->attr.sample_type & SAMPLE_TIME))
        return false;

    uint64_t now = sample->time + (uint64_t)sample->recording->wall_clock_offset;
    const struct tm *date = gmtime(&(time_t){(time_t)(now / NANOSECONDS_PER_SECOND)});
    size_t length = date ? strftime(text, WALL_CLOCK_SIZE, "%Y-%m-%dT%H:%M:%S", date) : 0;
    snprintf(text + length, WALL_CLOCK_SIZE - length, ".%09uZ",
             (unsigned)(now % NANOSECONDS_PER_SECOND));
    return length > 0;
}

struct taken_branch held_sample_branch(const struct held_sample *sample, size_t index)
{
    struct words words = sample->extras->branches;
    uint64_t flags = words_at(words, 3 * index + 2);

    /* The bit fields of struct perf_branch_entry. */
    return (struct taken_branch){words_at(words, 3 * index), words_at(words, 3 * index + 1),
                                 flags & 1, (unsigned)(flags >> 4 & 0xffff)};
}

bool frame_offset_in_function(const struct profile *profile, uint32_t frame, uint64_t *offset)
{
    uint64_t address = profile->frames.items[frame].address;
    const struct function *function = profile_frame_function(profile, frame);
    const struct recording_info *recording = profile_frame_binary(profile, frame)->recording;

    if (recording && recording->of_bytecode)
        return false;
    *offset = address - function->address;
    return function->named && address != NO_ADDRESS && function->address != NO_ADDRESS;
}
