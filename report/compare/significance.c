#include "report/compare/significance.h"

#include <math.h>

#include "common/containers/vec.h"

#define INTERVAL_P_VALUE 0.05
#define NORMAL_QUANTILE 1.959964 /* For that p-value. */

static double deviance_term(double observed, double expected)
{
    return observed > 0 && expected > 0 ? 2 * observed * log(observed / expected) : 0;
}

/* The likelihood-ratio statistic G for two counts that should be in proportion to their exposures.
 * Unlike a z-test it holds for the handful of samples that most functions have. Yates's half count
 * keeps it on the cautious side. */
static double deviance(const double count[2], const double exposure[2])
{
    double sum = count[0] + count[1];
    double expected = sum * exposure[0] / (exposure[0] + exposure[1]);
    double excess = fmax(0, fabs(count[0] - expected) - 0.5);
    double observed = expected + copysign(excess, count[0] - expected);
    return deviance_term(observed, expected) + deviance_term(sum - observed, sum - expected);
}

/* G follows chi-squared with one degree of freedom. */
static double p_value_of(double statistic)
{
    return statistic > 0 ? erfc(sqrt(statistic / 2)) : 1;
}

/* Samples of this one period would be as noisy as these are (Kish's effective sample size). */
static double typical_period(struct cost cost)
{
    return cost.period ? cost.squares / (double)cost.period : 0;
}

/* The number of equal samples that would measure the share as well as this run does. */
static double effective_samples(struct cost part, struct cost whole)
{
    struct cost rest = {.period = whole.period - part.period,
                        .squares = fmax(0, whole.squares - part.squares)};
    double share = (double)part.period / (double)whole.period;
    /* From the variance of a ratio estimator, divided by share * (1 - share). */
    double period = (1 - share) * typical_period(part) + share * typical_period(rest);
    return (double)whole.period / fmax(period, typical_period(whole));
}

double significance_of_share(const struct cost part[2], const struct cost whole[2])
{
    double inside[2], outside[2], samples[2];
    for (int run = 0; run < 2; run++) {
        samples[run] = effective_samples(part[run], whole[run]);
        inside[run] = samples[run] * (double)part[run].period / (double)whole[run].period;
        outside[run] = samples[run] - inside[run];
    }
    return p_value_of(deviance(inside, samples) + deviance(outside, samples));
}

double significance_of_cost(const struct cost part[2], const struct cost whole[2])
{
    double samples[2], samples_per_unit[2];
    for (int run = 0; run < 2; run++) {
        samples_per_unit[run] = 1 / fmax(typical_period(part[run]), typical_period(whole[run]));
        samples[run] = (double)part[run].period * samples_per_unit[run];
    }
    return p_value_of(deviance(samples, samples_per_unit));
}

/* Welford's update, which loses no digits to large, nearly equal values. */
void scatter_add(struct scatter *scatter, double value)
{
    double from_old_mean = value - scatter->mean;

    scatter->mean += from_old_mean / ++scatter->count;
    scatter->squared_deviations += from_old_mean * (value - scatter->mean);
}

/* Two-sided, by the finite series for whole degrees of freedom (Abramowitz and Stegun, 26.7.3). */
static double student_p_value(double t, uint32_t freedom)
{
    double angle = atan(fabs(t) / sqrt(freedom)), sum = 0;
    double term = freedom % 2 ? cos(angle) : 1;

    for (uint32_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
    }
    sum *= sin(angle);
    return fmax(0, 1 - (freedom % 2 ? (angle + sum) / asin(1) : sum));
}

/* The t that has the interval's p-value. Every row of a comparison asks for the same one. */
static double student_quantile(uint32_t freedom)
{
    static uint32_t known_freedom;
    static double high;

    if (freedom != known_freedom) {
        known_freedom = freedom;
        high = 16;
        for (int halvings = 1; halvings < 40; halvings++)
            if (student_p_value(high - ldexp(16, -halvings), freedom) < INTERVAL_P_VALUE)
                high -= ldexp(16, -halvings);
    }
    return high;
}

/* The standard error of the logarithm of the means' ratio. A device's noise scales with the cost,
 * so the sides share one relative variance; then one of them may even be a single run. A side that
 * costs nothing has no part in it. */
static double relative_error(const struct scatter sides[2], uint32_t *freedom)
{
    double squares = 0, inverse_counts = 0;

    *freedom = 0;
    for (int side = 0; side < 2; side++) {
        if (sides[side].mean > 0) {
            squares += sides[side].squared_deviations / (sides[side].mean * sides[side].mean);
            inverse_counts += 1.0 / sides[side].count;
            *freedom += sides[side].count - 1;
        }
    }
    return *freedom ? sqrt(squares / *freedom * inverse_counts) : 0;
}

double significance_between_runs(const struct scatter sides[2])
{
    uint32_t freedom;
    double error = relative_error(sides, &freedom);
    bool both_cost = sides[0].mean > 0 && sides[1].mean > 0;

    if (error == 0)
        return 0;
    return student_p_value((both_cost ? log(sides[1].mean / sides[0].mean) : 1) / error, freedom);
}

struct interval interval_of_growth(const struct cost costs[2], const struct scatter sides[2])
{
    uint32_t freedom;
    double error = relative_error(sides, &freedom), of_sampling = 0;

    if (!costs[0].period || !costs[1].period)
        return (struct interval){NAN, NAN};
    for (int side = 0; side < 2; side++)
        of_sampling += typical_period(costs[side]) / (double)costs[side].period;

    double margin =
        fmax(NORMAL_QUANTILE * sqrt(of_sampling), freedom ? student_quantile(freedom) * error : 0);
    double ratio = sides[1].mean / sides[0].mean;
    return (struct interval){100 * (ratio / exp(margin) - 1), 100 * (ratio * exp(margin) - 1)};
}

static int compare_p_values(const void *a, const void *b)
{
    return ORDER((*(struct verdict *const *)a)->p_value, (*(struct verdict *const *)b)->p_value);
}

void significance_decide(struct verdict **verdicts, size_t count)
{
    if (count)
        qsort((void *)verdicts, count, sizeof(struct verdict *), compare_p_values);
    bool passing = true;
    for (size_t i = 0; i < count; i++) {
        passing = passing && verdicts[i]->p_value * (double)(count - i) <= FALSE_ALARM_RATE;
        verdicts[i]->significant = passing;
    }
}
