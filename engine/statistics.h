/* Correlation, regression and intervals, on GSL. All tests are two-sided, and intervals are 95%. */
#ifndef HEED_ENGINE_STATISTICS_H
#define HEED_ENGINE_STATISTICS_H

#include "engine/error.h"
#include "engine/random.h"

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

#endif
