/* Decodes a block's states: as images, by top-down projection, and as labels.
 *
 * Probabilities are dense, so these products run on BLIS. */
#ifndef HEED_MODELS_DBM_INFER_READOUT_H
#define HEED_MODELS_DBM_INFER_READOUT_H

#include "engine/ops/dense.h"
#include "models/dbm/infer/chains.h"

/* Any number of blocks can share it. */
typedef struct {
    const dbm_network *network;
    panel_matrix down[DBM_LEVELS]; /* (units, units below), for the middle layers */
    panel_matrix labels;           /* (top layer's units, classes) */
} dbm_decoder;

heed_status dbm_decoder_create(arena *owner, const dbm_network *network, dbm_decoder *decoder,
                               heed_error *error);

/* One block's workspace. */
typedef struct {
    const dbm_decoder *decoder;
    dense_rows values;
    float *scratch;
} dbm_readout;

/* Check the arena before use. */
dbm_readout dbm_readout_create(arena *owner, const dbm_decoder *decoder, size_t room);

/* From one hidden layer's states, computes probabilities downward without sampling. Returns
 * (chains, pixels), which lasts until the next use of `readout`. */
dense_rows dbm_project(const dbm_readout *readout, const dbm_chains *chains, size_t level);

/* The likeliest label of each chain, from the top layer's probabilities. */
void dbm_classify(const dbm_readout *readout, const dbm_chains *chains, uint8_t *labels);

#endif
