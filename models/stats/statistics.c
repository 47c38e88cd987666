#include "models/stats/statistics.h"

#include "engine/core/arena.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics.h>
#include <math.h>

enum { RESAMPLES = 10000 };
static const double TAIL = 0.025;

/* Through the beta distribution: GSL's own t distribution is approximate above 30 degrees. */
static tested_value t_test(double value, double variance, double degrees) {
    if (isnan(variance))
        return (tested_value){value, NAN};
    const double t_squared = value * value / variance;
    return (tested_value){value, gsl_cdf_beta_P(degrees / (degrees + t_squared), degrees / 2, 0.5)};
}

static interval t_interval(double value, double standard_error, double degrees) {
    const double reach = gsl_cdf_tdist_Qinv(TAIL, degrees) * standard_error;
    return (interval){value - reach, value + reach};
}

/* Accuracies move in steps, so a few of them can fall on a line by chance. That gives no estimate
 * of their error, rather than one of zero. */
static bool fits_exactly(double residual_squares, size_t count) {
    return sqrt(residual_squares / (double)count) < RESOLUTION;
}

typedef struct {
    double intercept, slope, intercept_variance, slope_variance, residual;
} line_fit;

static line_fit fit_line(paired_sample sample) {
    line_fit fit;
    double covariance;
    gsl_fit_linear(sample.x, 1, sample.y, 1, sample.count, &fit.intercept, &fit.slope,
                   &fit.intercept_variance, &covariance, &fit.slope_variance, &fit.residual);
    return fit;
}

/* A resample with a constant x has no slope, and is drawn again. `work` is (2, count). */
static interval bootstrap_slope(paired_sample sample, random_stream *stream, double *work,
                                double *slopes) {
    double *x = work, *y = work + sample.count;
    for (size_t done = 0; done < RESAMPLES;) {
        for (size_t i = 0; i < sample.count; i++) {
            const size_t drawn = random_below(stream, (uint32_t)sample.count);
            x[i] = sample.x[drawn];
            y[i] = sample.y[drawn];
        }
        if (gsl_stats_min(x, 1, sample.count) < gsl_stats_max(x, 1, sample.count))
            slopes[done++] = fit_line((paired_sample){x, y, sample.count}).slope;
    }
    gsl_sort(slopes, 1, RESAMPLES);
    return (interval){gsl_stats_quantile_from_sorted_data(slopes, 1, RESAMPLES, TAIL),
                      gsl_stats_quantile_from_sorted_data(slopes, 1, RESAMPLES, 1 - TAIL)};
}

static tested_value test_rho(const rank_correlation *ranks, size_t count) {
    const double rho = ranks->rho, degrees = (double)count - 2;
    return isnan(ranks->exact_rho_p) ? t_test(rho, (1 - rho * rho) / degrees, degrees)
                                     : (tested_value){rho, ranks->exact_rho_p};
}

heed_status measure_trend(paired_sample sample, random_stream *stream, trend *found,
                          heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t count = sample.count;
    double *work = ARENA_NEW(&scratch, double, 2 * count);
    double *slopes = ARENA_NEW(&scratch, double, RESAMPLES);
    rank_correlation ranks;
    TRY(arena_check(&scratch, error));
    TRY(correlate_ranks(sample.x, sample.y, count, &ranks, error));

    const line_fit fit = fit_line(sample);
    const double degrees = (double)count - 2;
    *found = (trend){.rho = test_rho(&ranks, count),
                     .tau = {ranks.tau, ranks.tau_p},
                     .r2 = pow(gsl_stats_correlation(sample.x, 1, sample.y, 1, count), 2)};
    if (fits_exactly(fit.residual, count)) {
        found->intercept = (tested_value){fit.intercept, NAN};
        found->slope = (tested_value){fit.slope, found->rho.p};
        found->slope_interval = (interval){NAN, NAN};
        return HEED_OK;
    }
    found->intercept = t_test(fit.intercept, fit.intercept_variance, degrees);
    found->slope = t_test(fit.slope, fit.slope_variance, degrees);
    found->slope_interval = count <= SMALL_SAMPLE
                                ? t_interval(fit.slope, sqrt(fit.slope_variance), degrees)
                                : bootstrap_slope(sample, stream, work, slopes);
    return HEED_OK;
}

interval binomial_interval(double share, double trials) {
    const double z = gsl_cdf_ugaussian_Qinv(TAIL), pull = z * z / trials;
    const double centre = (share + pull / 2) / (1 + pull);
    const double reach = sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull);
    return (interval){share > 0 ? centre - reach : 0, share < 1 ? centre + reach : 1};
}

estimated_mean mean_with_interval(const double *values, size_t count) {
    const double mean = gsl_stats_mean(values, 1, count), n = (double)count;
    if (count < 2)
        return (estimated_mean){mean, {NAN, NAN}};
    return (estimated_mean){
        mean, t_interval(mean, gsl_stats_sd_m(values, 1, count, mean) / sqrt(n), n - 1)};
}

static double probit(observed_rate rate) {
    const double nudge = 0.5 / rate.trials;
    return gsl_cdf_ugaussian_Pinv(rate.share == 0   ? nudge
                                  : rate.share == 1 ? 1 - nudge
                                                    : rate.share);
}

static bound_kind probit_bound(double share) {
    return share == 1 ? LOWER_BOUND : share == 0 ? UPPER_BOUND : NO_BOUND;
}

bound_kind d_prime_bound(double hit_rate, double false_alarm_rate) {
    return probit_bound(hit_rate) | probit_bound(1 - false_alarm_rate);
}

bound_kind criterion_bound(double hit_rate, double false_alarm_rate) {
    return probit_bound(1 - hit_rate) | probit_bound(1 - false_alarm_rate);
}

detection measure_detection(observed_rate hits, observed_rate false_alarms) {
    if (isnan(hits.share) || isnan(false_alarms.share))
        return (detection){NAN, NAN};
    const double hit = probit(hits), false_alarm = probit(false_alarms);
    return (detection){hit - false_alarm, 0 - (hit + false_alarm) / 2}; /* never −0 */
}

/* Multiple regression. The QR factors of [1 x y] hold it all: R's last column is Qᵀy, and its last
 * element the length of the residual. GSL's own driver allocates, and aborts if it cannot. */

static heed_status factorise(arena *owner, regression_sample sample, gsl_matrix_view *factors,
                             heed_error *error) {
    const size_t width = sample.predictors + 2;
    double *cells = arena_allocate(owner, sample.count, width * sizeof(double));
    double reflections[MAX_PREDICTORS + 2];
    TRY(arena_check(owner, error));
    *factors = gsl_matrix_view_array(cells, sample.count, width);
    for (size_t row = 0; row < sample.count; row++) {
        *cells++ = 1;
        for (size_t i = 0; i < sample.predictors; i++)
            *cells++ = sample.x[i][row];
        *cells++ = sample.y[row];
    }
    gsl_vector_view tau = gsl_vector_view_array(reflections, width);
    gsl_linalg_QR_decomp(&factors->matrix, &tau.vector);
    return HEED_OK;
}

/* `factors` has R's inverse in place of R, but for the last column. */
static coefficient coefficient_of(const gsl_matrix *factors, size_t term) {
    const size_t terms = factors->size2 - 1;
    const double degrees = (double)(factors->size1 - terms);
    const double residual_squares = pow(gsl_matrix_get(factors, terms, terms), 2);
    double value = 0, variance = fits_exactly(residual_squares, factors->size1) ? NAN : 0;
    for (size_t i = term; i < terms; i++) {
        value += gsl_matrix_get(factors, term, i) * gsl_matrix_get(factors, i, terms);
        variance += pow(gsl_matrix_get(factors, term, i), 2) * residual_squares / degrees;
    }
    return (coefficient){t_test(value, variance, degrees), sqrt(variance),
                         t_interval(value, sqrt(variance), degrees), NAN};
}

heed_status regress(regression_sample sample, regression *found, heed_error *error) {
    SCOPED_ARENA(scratch);
    const size_t terms = sample.predictors + 1, count = sample.count;
    gsl_matrix_view factors;
    TRY(factorise(&scratch, sample, &factors, error));
    *found = (regression){0};
    for (size_t i = 0; i < sample.predictors; i++) /* what the earlier columns leave of this one */
        found->collinear |= pow(gsl_matrix_get(&factors.matrix, i + 1, i + 1), 2) <
                            1e-12 * gsl_stats_tss(sample.x[i], 1, count);
    if (found->collinear)
        return HEED_OK;

    gsl_matrix_view upper = gsl_matrix_submatrix(&factors.matrix, 0, 0, terms, terms);
    gsl_linalg_tri_invert(CblasUpper, CblasNonUnit, &upper.matrix);
    found->intercept = coefficient_of(&factors.matrix, 0);
    for (size_t i = 0; i < sample.predictors; i++) {
        found->slopes[i] = coefficient_of(&factors.matrix, i + 1);
        found->slopes[i].standardised = found->slopes[i].estimate.value *
                                        gsl_stats_sd(sample.x[i], 1, count) /
                                        gsl_stats_sd(sample.y, 1, count);
    }
    found->r2 = 1 - pow(gsl_matrix_get(&factors.matrix, terms, terms), 2) /
                        gsl_stats_tss(sample.y, 1, count);
    return HEED_OK;
}
