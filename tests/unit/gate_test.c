/* --fail-cost-above 10, on simulated runs with 5% noise between them, and that of sampling. */
#include "tests/unit/unit.h"

#include <math.h>

#include "common/diag.h"
#include "report/compare/gate.h"

enum { TRIALS = 2000, RUNS = 5, MOST_FUNCTIONS = 20, ALL = -1 };

struct scenario {
    double shares[MOST_FUNCTIONS]; /* In percent. */
    double samples;
    bool each_by_itself; /* Else the noise slows a whole run. */
    int slower;
    double factor;
};

static double random_normal(void)
{
    double radius = sqrt(-2 * log((1 + random_below(1U << 30)) / (double)(1U << 30)));
    return radius * cos(8 * atan(1) * random_below(1U << 30) / (1U << 30));
}

static void add_run(struct event_change *event, const struct scenario *scenario, int side)
{
    struct cost costs[MOST_FUNCTIONS] = {0}, total = {0};
    double speed = 1 + 0.05 * random_normal();

    for (int i = 0; i < (int)event->functions.count; i++) {
        double mean = scenario->samples * scenario->shares[i] / 100;
        mean *= scenario->each_by_itself ? 1 + 0.05 * random_normal() : speed;
        if (side == AFTER && (scenario->slower == ALL || scenario->slower == i))
            mean *= scenario->factor;
        uint64_t samples = (uint64_t)fmax(0, round(mean + sqrt(mean) * random_normal()));
        costs[i] = (struct cost){samples, samples, (double)samples};
        cost_add(&total, costs[i]);
    }
    change_add_run(&event->total, side, total, total.period);
    for (size_t i = 0; i < event->functions.count; i++)
        change_add_run(&event->functions.items[i], side, costs[i], total.period);
}

struct outcome {
    double failed, covered; /* In percent: builds, and intervals that held the total's growth. */
};

static struct outcome simulate(struct scenario scenario, int slower, double factor)
{
    struct outcome outcome = {0};

    scenario.slower = slower;
    scenario.factor = factor;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct event_change event = {.total.name = "cycles"};
        for (size_t i = 0; i < MOST_FUNCTIONS && scenario.shares[i] > 0; i++)
            vec_push(&event.functions, (struct change){.name = "f"});
        for (int run = 0; run < RUN_COUNT * RUNS; run++)
            add_run(&event, &scenario, run / RUNS);
        change_measure(&event.total, &event.total, true);
        vec_for_each (struct change, change, &event.functions)
            change_measure(change, &event.total, true);

        struct comparison comparison = {.events = {&event, 1, 1}};
        double growth = 100 * (factor - 1);
        outcome.failed += gate_on_costs(&comparison, 10) ? 0 : 100.0 / TRIALS;
        if (event.total.growth.low <= growth && growth <= event.total.growth.high)
            outcome.covered += 100.0 / TRIALS;
        vec_deinit(&event.functions);
    }
    return outcome;
}

static const struct scenario scenarios[] = {
    {{50, 25, 12, 6, 3, 2, 1, 1}, .samples = 5000},
    {{50, 25, 12, 6, 3, 2, 1, 1}, .samples = 5000, .each_by_itself = true},
    {{50, 25, 12, 6, 3, 2, 1, 1}, .samples = 2000},
    {{6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 10}, .samples = 2000, .each_by_itself = true},
    {{6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 10}, .samples = 20000, .each_by_itself = true},
    {{6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 10}, .samples = 1000},
};

UNIT_TEST(an_unchanged_build_passes_and_a_regression_does_not)
{
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct outcome unchanged = simulate(scenarios[i], ALL, 1);
        struct outcome slower = simulate(scenarios[i], ALL, 1.2);
        print_message("unchanged fails %.2f%%, 20%% slower %.2f%%; its interval holds %.1f%%\n",
                      unchanged.failed, slower.failed, slower.covered);
        assert_true(unchanged.failed <= 2);
        assert_true(slower.failed >= 95);
        assert_true(slower.covered >= 93);
    }
}

UNIT_TEST(one_function_fails_a_build_only_if_it_matters)
{
    for (size_t i = 0; i < 2; i++) {
        double half = simulate(scenarios[i], 0, 1.2).failed;
        print_message("20%% slower in a function with 50%%: %.2f%%, 25%%: %.2f%%, 12%%: %.2f%%\n",
                      half, simulate(scenarios[i], 1, 1.2).failed,
                      simulate(scenarios[i], 2, 1.2).failed);
        assert_true(half >= 95);
        assert_true(simulate(scenarios[i], 6, 2).failed <= 2);
        assert_true(simulate(scenarios[i], 0, 0.5).failed <= 2);
    }
}

/* Two-sided p-values from a table of Student's t. */
UNIT_TEST(p_values_between_runs_are_students)
{
    static const struct {
        uint32_t runs[2];
        double t, p_value;
    } table[] = {{{1, 2}, 12.706, 0.05},
                 {{2, 2}, 4.303, 0.05},
                 {{2, 3}, 5.841, 0.01},
                 {{5, 5}, 3.355, 0.01},
                 {{5, 6}, 2.262, 0.05}};

    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const uint32_t *runs = table[i].runs;
        double mean = exp(table[i].t * 0.1 * sqrt(1.0 / runs[0] + 1.0 / runs[1]));
        struct scatter sides[] = {{runs[0], 1, 0.01 * (runs[0] - 1)},
                                  {runs[1], mean, 0.01 * mean * mean * (runs[1] - 1)}};
        assert_true(fabs(significance_between_runs(sides) - table[i].p_value) < 1e-4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unchanged_build_passes_and_a_regression_does_not),
        cmocka_unit_test(one_function_fails_a_build_only_if_it_matters),
        cmocka_unit_test(p_values_between_runs_are_students),
    };
    diag_set_level(DIAG_SILENT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
