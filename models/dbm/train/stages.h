/* The two stages of training, in memory. */
#ifndef HEED_MODELS_DBM_TRAIN_STAGES_H
#define HEED_MODELS_DBM_TRAIN_STAGES_H

#include "models/dbm/model/model.h"

/* Called once the model has an epoch's parameters, unless they diverged. */
typedef heed_status dbm_epoch_function(void *user, dbm_epoch_summary summary, heed_error *error);

typedef struct {
    const dbm_model *model;
    const bit_matrix *images;
    const uint8_t *labels; /* one for each image, if the model has classes */
    const heed_dbm_training *options;
    const heed_runtime *runtime;
    dbm_epoch_function *on_epoch;
    void *user;
} dbm_plan;

/* An RBM for each layer in turn, on states sampled from those below. Trains what is left after
 * `done` epochs, which are counted through all layers. */
heed_status dbm_train_greedily(const dbm_plan *plan, size_t done, heed_error *error);

/* All layers together. Trains what is left after `done` epochs of this stage. */
heed_status dbm_train_jointly(const dbm_plan *plan, size_t done, heed_error *error);

#endif
