/* Correlation, regression and intervals, on GSL. All tests are two-sided, and intervals are 95%. */
#ifndef HEED_MODELS_STATS_STATISTICS_H
#define HEED_MODELS_STATS_STATISTICS_H

#include "engine/core/error.h"
#include "engine/core/interval.h"
#include "engine/core/random.h"
#include "models/stats/rank_tests.h"

#include <stdbool.h>

typedef struct {
    double value, p;
} tested_value;

/* Three pairs or more, in which neither x nor y is constant. */
typedef struct {
    const double *x, *y;
    size_t count;
} paired_sample;

/* A line that fits exactly leaves no error to test against. Its slope then has the permutation
 * test's p, which is ρ's, and the intercept's p and the interval are NaN. */
typedef struct {
    tested_value rho, tau;         /* see rank_tests.h; ρ has a t-test where it has no exact one */
    tested_value intercept, slope; /* least squares, with t-tests */
    double r2;
    /* Percentiles of a bootstrap over the pairs; in a small sample, where they cover too seldom,
     * Student's. */
    interval slope_interval;
} trend;

heed_status measure_trend(paired_sample sample, random_stream *stream, trend *found,
                          heed_error *error);

/* Wilson's score interval for a binomial share. */
interval binomial_interval(double share, double trials);

typedef struct {
    double mean;
    interval bounds; /* Student's; NaN for a single value */
} estimated_mean;

estimated_mean mean_with_interval(const double *values, size_t count);

typedef struct {
    double share, trials;
} observed_rate;

typedef struct {
    double d_prime, criterion;
} detection;

/* With equal variances. A rate of 0 or 1 moves by half a trial. */
detection measure_detection(observed_rate hits, observed_rate false_alarms);

/* Such a rate has an infinite probit, so what comes of moving it only bounds the measure. The kinds
 * are bits: a sum has those of all its terms, and with both it bounds nothing. */
typedef enum { NO_BOUND, LOWER_BOUND, UPPER_BOUND, MIXED_BOUNDS } bound_kind;

bound_kind d_prime_bound(double hit_rate, double false_alarm_rate);

bound_kind criterion_bound(double hit_rate, double false_alarm_rate);

enum { MAX_PREDICTORS = 3 };

/* At least two more observations than predictors, and no constant column. */
typedef struct {
    const double *x[MAX_PREDICTORS], *y;
    size_t predictors, count;
} regression_sample;

typedef struct {
    tested_value estimate; /* with a t-test */
    double standard_error;
    interval bounds;
    double standardised; /* in deviations of y for one of the predictor; NaN for the intercept */
} coefficient;

typedef struct {
    bool collinear; /* and then the rest is not set */
    coefficient intercept, slopes[MAX_PREDICTORS];
    double r2;
} regression;

/* Ordinary least squares. After an exact fit, the errors, tests and intervals are NaN. */
heed_status regress(regression_sample sample, regression *found, heed_error *error);

#endif
