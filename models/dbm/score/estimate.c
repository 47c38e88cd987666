#include "models/dbm/score/estimate.h"

#include "io/formats/table.h"
#include "models/stats/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <gsl/gsl_statistics_float.h>
#include <math.h>

static const double Z_95 = 1.959963984540054;

heed_dbm_estimate dbm_estimate_of(const heed_dbm_score *score, dbm_measure measure) {
    return (heed_dbm_estimate[DBM_MEASURES]){score->class_error, score->reconstruction_error,
                                             score->activity}[measure];
}

heed_dbm_estimate dbm_estimate_mean(const float *values, size_t stride, size_t count) {
    const double mean = gsl_stats_float_mean(values, stride, count);
    const double half =
        Z_95 * gsl_stats_float_sd_m(values, stride, count, mean) / sqrt((double)count);
    return (heed_dbm_estimate){mean, mean - half, mean + half};
}

heed_dbm_estimate dbm_estimate_share(const float *values, size_t stride, size_t count) {
    double share = 0;
    for (size_t i = 0; i < count; i++)
        share += values[i * stride];
    share /= (double)count;
    const interval bounds = binomial_interval(share, (double)count);
    return isnan(share) ? (heed_dbm_estimate){NAN, NAN, NAN}
                        : (heed_dbm_estimate){share, bounds.low, bounds.high};
}

static double student_spread(const double *values, size_t count) {
    return gsl_cdf_tdist_Pinv(0.975, (double)count - 1) * gsl_stats_sd(values, 1, count);
}

bool dbm_is_clearly_not_zero(const double *values, size_t count) {
    return count > 1 && fabs(gsl_stats_mean(values, 1, count)) * sqrt((double)count) >
                            student_spread(values, count);
}

/* Student's interval over the replications. A few can agree by luck, so it is never narrower than
 * their images alone allow. */
static heed_dbm_estimate pool(const heed_dbm_scores *each, size_t seeds, size_t checkpoint,
                              dbm_measure measure) {
    double means[HEED_DBM_MAX_SEEDS], half = 0;
    const double count = (double)seeds;
    if (seeds == 1)
        return dbm_estimate_of(&each->at[checkpoint], measure);
    for (size_t i = 0; i < seeds; i++) {
        const heed_dbm_estimate one = dbm_estimate_of(&each[i].at[checkpoint], measure);
        means[i] = one.mean;
        half += (one.high - one.low) / 2 / count;
    }
    const double mean = gsl_stats_mean(means, 1, seeds);
    half = fmax(half, student_spread(means, seeds)) / sqrt(count);
    return (heed_dbm_estimate){mean, mean < half ? 0 : mean - half,
                               mean + half > 1 ? 1 : mean + half};
}

heed_dbm_scores dbm_pool_scores(const heed_dbm_scores *each, size_t seeds) {
    heed_dbm_scores pooled = each[0];
    for (size_t i = 0; i < pooled.count; i++)
        pooled.at[i] = (heed_dbm_score){
            each->at[i].cycles, seeds * each->at[i].images, pool(each, seeds, i, DBM_CLASS_ERROR),
            pool(each, seeds, i, DBM_RECONSTRUCTION_ERROR), pool(each, seeds, i, DBM_ACTIVITY)};
    return pooled;
}

heed_dbm_estimate dbm_estimate_difference(heed_dbm_estimate a, heed_dbm_estimate b) {
    const double mean = a.mean - b.mean;
    return (heed_dbm_estimate){mean, mean - hypot(a.mean - a.low, b.high - b.mean),
                               mean + hypot(a.high - a.mean, b.mean - b.low)};
}

void dbm_write_estimate(FILE *stream, heed_dbm_estimate estimate) {
    table_write_number(stream, estimate.mean);
    table_write_number(stream, estimate.low);
    table_write_number(stream, estimate.high);
}
