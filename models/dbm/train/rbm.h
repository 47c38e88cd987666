/* Trains one link as a restricted Boltzmann machine, by CD-k or persistent chains.
 *
 * Both layers' states are sampled, so all five products of an update are sums of rows. */
#ifndef HEED_MODELS_DBM_TRAIN_RBM_H
#define HEED_MODELS_DBM_TRAIN_RBM_H

#include "models/dbm/model/link.h"

typedef struct dbm_rbm dbm_rbm;

heed_status dbm_rbm_create(arena *owner, const kernel_set *kernels, const dbm_link *link,
                           const heed_dbm_recipe *recipe, const heed_runtime *runtime,
                           dbm_rbm **created, heed_error *error);

/* Passes once over `examples`, in their order, and updates the link. Velocities and chains start
 * afresh, so the parameters are all that a resumed run needs. */
heed_status dbm_rbm_epoch(dbm_rbm *rbm, const bit_matrix *examples, size_t epoch,
                          dbm_epoch_summary *summary, heed_error *error);

#endif
