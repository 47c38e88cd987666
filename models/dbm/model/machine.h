/* A model's file, opened for inference. */
#ifndef HEED_MODELS_DBM_MODEL_MACHINE_H
#define HEED_MODELS_DBM_MODEL_MACHINE_H

#include "models/dbm/infer/readout.h"

typedef struct {
    dbm_model model;
    dbm_network network;
    dbm_decoder decoder;
} dbm_machine;

/* Leaves out the top `removed` layers, and with them the labels. Gives notice if the model's
 * training is unfinished. */
heed_status dbm_machine_open(arena *owner, const char *path, size_t removed,
                             const heed_runtime *runtime, dbm_machine **opened, heed_error *error);

#endif
