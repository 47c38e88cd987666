/* Greedy training in memory: an RBM for each layer in turn, on states sampled from those below. */
#ifndef HEED_MODELS_DBM_GREEDY_H
#define HEED_MODELS_DBM_GREEDY_H

#include "models/dbm/data.h"
#include "models/dbm/rbm.h"

typedef struct {
    const dbm_model *model;
    const dbm_data *data;
    const heed_dbm_recipe *recipe;
    const heed_runtime *runtime;
    /* Called once the model has an epoch's parameters. Those of one that diverged never reach it.
     */
    heed_status (*on_epoch)(void *user, dbm_epoch_summary summary, heed_error *error);
    void *user;
} dbm_greedy;

/* Trains what is left after `done` epochs, which are counted through all layers. */
heed_status dbm_train_greedily(const dbm_greedy *plan, size_t done, heed_error *error);

#endif
