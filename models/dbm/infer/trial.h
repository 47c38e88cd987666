/* A model at work on clamped images: what scores, pictures and exports share. */
#ifndef HEED_MODELS_DBM_INFER_TRIAL_H
#define HEED_MODELS_DBM_INFER_TRIAL_H

#include "io/formats/json.h"
#include "models/dbm/data/data.h"
#include "models/dbm/model/machine.h"

/* Refuses a trial whose settings are out of range, or make no sense for the model. */
heed_status dbm_check_trial(const dbm_model *model, const heed_dbm_trial *trial, heed_error *error);

/* Opens the model, checks the trial, and only then opens the data. */
heed_status dbm_trial_open(arena *owner, const heed_dbm_trial *trial, const heed_runtime *runtime,
                           dbm_machine **machine, dbm_data *data, heed_error *error);

/* Makes an object with all that a trial's results depend on, and the members of `more`. */
heed_status dbm_describe_trial(arena *owner, const heed_dbm_trial *trial, const dbm_data *data,
                               json_t *more, json_t **described, heed_error *error);

static inline dbm_dynamics dbm_dynamics_of(const heed_dbm_trial *trial) {
    return (dbm_dynamics){trial->inference, trial->attention, trial->seed};
}

static inline size_t dbm_last_cycle(const heed_dbm_trial *trial) {
    return trial->cycles[trial->cycle_count - 1];
}

/* Gives each chain of a selected block the image of its number, aims any spotlight, and sweeps. */
void dbm_present(dbm_chains *chains, const dbm_data *data);

#endif
