#include "tests/unit/unit.h"

#include "report/profile/counts.h"

enum { FRAMES = 8, DROPPED = 3, MARK = FRAMES, ROUNDS = 50, SAMPLES_PER_ROUND = 200 };

/* A second edit of one stack would show as a second mark. */
static bool mark_stack(void *context, struct stack *stack, uint32_t *ending)
{
    uint32_t *frames = context;

    *ending = 0;
    memcpy(frames, stack->frames, stack->depth * sizeof *frames);
    frames[stack->depth] = MARK;
    *stack = (struct stack){frames, stack->depth + 1};
    return frames[0] != DROPPED;
}

UNIT_TEST(a_finished_profile_takes_more_samples)
{
    struct profile profile = {0};
    uint64_t expected[FRAMES] = {0}, kept = 0;
    uint32_t scratch[4];
    struct bucket kind = {
        .event = profile_event(&profile, "cycles", false),
        .ending = profile_ending(&profile, (struct ending){STACK_WHOLE, NO_ID, .joint = NO_ID}),
    };

    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < SAMPLES_PER_ROUND; i++) {
            uint32_t frame = random_below(FRAMES);
            kind.thread = random_below(2);
            uint32_t bucket = profile_count(&profile, (struct stack){&frame, 1}, &kind, 1);
            vec_push(&profile.timeline, (struct moment){.time = frame, .bucket = bucket});
            expected[frame] += frame != DROPPED;
            kept += frame != DROPPED;
        }
        profile_finish(&profile, mark_stack, scratch);
        profile_add_up(&profile);

        uint64_t found[FRAMES] = {0};
        vec_for_each (const struct bucket, bucket, &profile.buckets) {
            struct stack stack = profile_stack_at(&profile, bucket->stack);
            assert_int_equal(stack.depth, 2);
            found[stack.frames[0]] += bucket->weight.samples;
        }
        assert_memory_equal(found, expected, sizeof found);
        assert_int_equal(profile.events.items[0].weight.samples, kept);
        assert_int_equal(profile.stack_ends[STACK_WHOLE], kept);
        assert_int_equal(profile.timeline.count, kept);
    }
    vec_for_each (const struct moment, moment, &profile.timeline) {
        uint32_t stack = profile.buckets.items[moment->bucket].stack;
        assert_int_equal(profile_stack_at(&profile, stack).frames[0], moment->time);
    }
    assert_in_range(profile.buckets.count, 1, 2 * 2 * FRAMES);
    profile_deinit(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_finished_profile_takes_more_samples)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
