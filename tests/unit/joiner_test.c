#include "tests/unit/unit.h"

#include "report/replay/joiner.h"

enum { THREAD = 1, OTHER_THREAD = 2 };

/* Each frame is a digit, innermost first. The innermost has `sp`, and each caller 16 more. */
static uint32_t add(struct joiner *joiner, uint32_t thread, const char *digits, uint64_t sp,
                    bool whole)
{
    uint32_t frames[10];
    uint64_t sps[10];
    struct stack stack = {frames, strlen(digits)};

    for (size_t i = 0; i < stack.depth; i++) {
        frames[i] = (uint32_t)(digits[i] - '0');
        sps[i] = sp + 16 * i;
    }
    if (sp)
        return joiner_add_walk(joiner, thread, stack, sps, whole);
    joiner_add_finished(joiner, thread, stack);
    return NO_ID;
}

static void assert_borrows(const struct joiner *joiner, uint32_t joint, const char *digits)
{
    frame_list frames = {0};

    assert_int_equal(joiner_extend(joiner, joint, &frames), digits[0] != '\0');
    assert_int_equal(frames.count, strlen(digits));
    for (size_t i = 0; i < frames.count; i++)
        assert_int_equal(frames.items[i], digits[i] - '0');
    vec_deinit(&frames);
}

UNIT_TEST(the_nearest_earlier_sample_lends_or_else_the_next)
{
    struct joiner *joiner = joiner_create();

    uint32_t first = add(joiner, THREAD, "12", 1000, false);
    add(joiner, THREAD, "239", 1016, true);
    add(joiner, THREAD, "249", 1016, true);
    uint32_t last = add(joiner, THREAD, "52", 1000, false);
    uint32_t deeper = add(joiner, THREAD, "65", 984, false);
    assert_borrows(joiner, first, "39");
    assert_borrows(joiner, last, "49");
    assert_borrows(joiner, deeper, "249");
    joiner_destroy(joiner);
}

UNIT_TEST(another_thread_or_sp_lends_nothing)
{
    struct joiner *joiner = joiner_create();

    add(joiner, THREAD, "239", 1016, true);
    assert_borrows(joiner, add(joiner, OTHER_THREAD, "12", 1000, false), "");
    assert_borrows(joiner, add(joiner, THREAD, "12", 500, false), "");
    joiner_destroy(joiner);
}

UNIT_TEST(a_finished_chain_lends_only_callers_that_never_varied)
{
    struct joiner *joiner = joiner_create();
    uint32_t cut = add(joiner, THREAD, "12", 1000, false);

    add(joiner, THREAD, "2349", 0, true);
    assert_borrows(joiner, cut, "349");
    add(joiner, THREAD, "359", 0, true);
    assert_borrows(joiner, cut, "3");
    joiner_destroy(joiner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_earlier_sample_lends_or_else_the_next),
        cmocka_unit_test(another_thread_or_sp_lends_nothing),
        cmocka_unit_test(a_finished_chain_lends_only_callers_that_never_varied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
