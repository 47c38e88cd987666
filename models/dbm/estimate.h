/* Means with 95% intervals. */
#ifndef HEED_MODELS_DBM_ESTIMATE_H
#define HEED_MODELS_DBM_ESTIMATE_H

#include <heed/dbm.h>

/* The mean of `count` values, `stride` apart, with its normal interval. */
heed_dbm_estimate dbm_estimate_mean(const float *values, size_t stride, size_t count);

/* The same for values of 0 or 1, with Wilson's interval. All is NaN if any value is. */
heed_dbm_estimate dbm_estimate_share(const float *values, size_t stride, size_t count);

/* Of independent estimates. */
heed_dbm_estimate dbm_estimate_difference(heed_dbm_estimate a, heed_dbm_estimate b);

/* Writes three cells of CSV, each after a comma. */
void dbm_write_estimate(FILE *stream, heed_dbm_estimate estimate);

#endif
