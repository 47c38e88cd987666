#include "models/dbm/estimate.h"

#include "engine/statistics.h"
#include "io/table.h"

#include <gsl/gsl_statistics_float.h>
#include <math.h>

static const double Z_95 = 1.959963984540054;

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
