/* Correlation, regression and intervals, on GSL. All tests are two-sided, and intervals are 95%. */
#ifndef HEED_MODELS_STATS_STATISTICS_H
#define HEED_MODELS_STATS_STATISTICS_H

#include "engine/core/error.h"
#include "engine/core/random.h"

#include <stdbool.h>

typedef struct {
    double value, p;
} tested_value;

typedef struct {
    double low, high;
} interval;

/* Three pairs or more, in which neither x nor y is constant. */
typedef struct {
    const double *x, *y;
    size_t count;
} paired_sample;

typedef struct {
    tested_value rho;              /* Spearman's, with mid-ranks and a t-test */
    tested_value tau;              /* Kendall's τ-b, with the asymptotic, tie-corrected test */
    tested_value intercept, slope; /* least squares, with t-tests */
    double r2;
    interval slope_interval; /* percentiles of a bootstrap over the pairs */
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

/* Ordinary least squares. */
heed_status regress(regression_sample sample, regression *found, heed_error *error);

#endif
