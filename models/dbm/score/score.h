/* Runs a model on clamped images, and scores what its top layer comes to hold. */
#ifndef HEED_MODELS_DBM_SCORE_SCORE_H
#define HEED_MODELS_DBM_SCORE_SCORE_H

#include "models/dbm/infer/trial.h"

/* Ignores the trial's model and data, and takes the rest as checked. The projection starts from
 * layer `level`. */
heed_status dbm_score(const dbm_decoder *decoder, const dbm_data *data, const heed_dbm_trial *trial,
                      size_t level, const heed_runtime *runtime, heed_dbm_scores *scores,
                      heed_error *error);

#endif
