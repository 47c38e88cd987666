/* Runs a model on clamped images, and scores what its top layer comes to hold. */
#ifndef HEED_MODELS_DBM_SCORE_H
#define HEED_MODELS_DBM_SCORE_H

#include "models/dbm/data.h"
#include "models/dbm/readout.h"

/* Selects a block of chains, one for each image, aims any spotlight, and sweeps. */
void dbm_present(dbm_chains *chains, const dbm_data *data, size_t first, size_t count);

/* Uses the trial's attention, cycles and seed. The projection starts from layer `level`. */
heed_status dbm_score(const dbm_decoder *decoder, const dbm_data *data, const heed_dbm_trial *trial,
                      size_t level, const heed_runtime *runtime, heed_dbm_scores *scores,
                      heed_error *error);

/* Refuses a trial whose cycles or attention are out of range. */
heed_status dbm_check_trial(const dbm_model *model, const heed_dbm_trial *trial, heed_error *error);

#endif
