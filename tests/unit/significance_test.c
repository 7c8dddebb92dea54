#include "tests/unit/unit.h"

#include <math.h>

#include "report/compare/significance.h"

enum { FUNCTIONS = 40, TRIALS = 400 };

struct scenario {
    uint32_t samples[2];
    uint32_t longest_period;
    uint32_t extra; /* Samples that the first function gains in the second run. */
};

static void add_sample(struct cost *cost, uint64_t period)
{
    cost->samples++;
    cost->period += period;
    cost->squares += (double)period * (double)period;
}

/* A few functions are hot and most are cold. Most periods are short and a few are long. */
static bool marks_something(const struct scenario *scenario)
{
    struct cost parts[FUNCTIONS][2] = {0}, whole[2] = {0};
    for (int run = 0; run < 2; run++) {
        for (uint32_t i = 0; i < scenario->samples[run] + (run ? scenario->extra : 0); i++) {
            uint32_t function =
                i < scenario->samples[run] ? random_below(1 + random_below(FUNCTIONS)) : 0;
            uint64_t period = random_below(10) ? 1 : 1 + random_below(scenario->longest_period);
            add_sample(&parts[function][run], period);
            add_sample(&whole[run], period);
        }
    }

    struct verdict verdicts[FUNCTIONS], *order[FUNCTIONS];
    for (size_t i = 0; i < FUNCTIONS; i++) {
        verdicts[i].p_value = significance_of_share(parts[i], whole);
        order[i] = &verdicts[i];
    }
    significance_decide(order, FUNCTIONS);
    return order[0]->significant;
}

static int marked_trials(struct scenario scenario)
{
    int marked = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        marked += marks_something(&scenario);
    return marked;
}

UNIT_TEST(noise_alone_keeps_to_the_false_alarm_rate)
{
    int allowed = (int)(FALSE_ALARM_RATE * TRIALS);
    assert_in_range(marked_trials((struct scenario){{2000, 2000}, 1, 0}), 0, allowed);
    assert_in_range(marked_trials((struct scenario){{50, 5000}, 1, 0}), 0, allowed);
    assert_in_range(marked_trials((struct scenario){{2000, 2000}, 100, 0}), 0, allowed);
    assert_in_range(marked_trials((struct scenario){{300, 3000}, 100, 0}), 0, allowed);
}

UNIT_TEST(a_real_change_is_found)
{
    assert_in_range(marked_trials((struct scenario){{2000, 2000}, 1, 150}), TRIALS * 95 / 100,
                    TRIALS);
}

static struct cost equal_samples(uint64_t count)
{
    return (struct cost){count, count, (double)count};
}

/* Fisher's exact test gives 0.00065 for 10 and 30 of 100. The binomial one gives 0.002221. */
UNIT_TEST(p_values_are_near_the_exact_ones)
{
    struct cost part[2] = {equal_samples(10), equal_samples(30)};
    struct cost whole[2] = {equal_samples(100), equal_samples(100)};
    assert_true(fabs(significance_of_share(part, whole) / 0.00065 - 1) < 0.1);
    assert_true(fabs(significance_of_cost(part, whole) / 0.002221 - 1) < 0.1);
    assert_true(significance_of_share(whole, whole) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_alone_keeps_to_the_false_alarm_rate),
        cmocka_unit_test(a_real_change_is_found),
        cmocka_unit_test(p_values_are_near_the_exact_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
