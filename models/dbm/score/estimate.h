/* Means with 95% intervals. */
#ifndef HEED_MODELS_DBM_SCORE_ESTIMATE_H
#define HEED_MODELS_DBM_SCORE_ESTIMATE_H

#include <heed/dbm.h>

typedef enum { DBM_CLASS_ERROR, DBM_RECONSTRUCTION_ERROR, DBM_ACTIVITY, DBM_MEASURES } dbm_measure;

heed_dbm_estimate dbm_estimate_of(const heed_dbm_score *score, dbm_measure measure);

/* The mean of `count` values, `stride` apart, with its normal interval. */
heed_dbm_estimate dbm_estimate_mean(const float *values, size_t stride, size_t count);

/* The same for values of 0 or 1, with Wilson's interval. All is NaN if any value is. */
heed_dbm_estimate dbm_estimate_share(const float *values, size_t stride, size_t count);

/* Whether a t-test of the values' mean against zero gives p < 0.05. */
bool dbm_is_clearly_not_zero(const double *values, size_t count);

/* The mean of the scores of several seeds, whose checkpoints are the same. */
heed_dbm_scores dbm_pool_scores(const heed_dbm_scores *each, size_t seeds);

/* Of independent estimates. */
heed_dbm_estimate dbm_estimate_difference(heed_dbm_estimate a, heed_dbm_estimate b);

/* Writes three cells of CSV, each after a comma. */
void dbm_write_estimate(FILE *stream, heed_dbm_estimate estimate);

#endif
