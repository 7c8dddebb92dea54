#include "report/compare/significance.h"

#include <math.h>

#include "common/containers/vec.h"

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
