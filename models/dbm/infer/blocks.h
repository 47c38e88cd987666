/* Many chains, cut into blocks that run as jobs. Each thread has the buffers of one block. */
#ifndef HEED_MODELS_DBM_INFER_BLOCKS_H
#define HEED_MODELS_DBM_INFER_BLOCKS_H

#include "models/dbm/infer/chains.h"

/* With fewer chains in a block, a thread only waits for weights. */
enum { DBM_SMALLEST_BLOCK = 8 };

typedef struct {
    heed_runtime runtime; /* with no more threads than blocks */
    size_t count, size;   /* chains in all, and in a block */
    size_t worker_count;
    dbm_chains *workers;
} dbm_blocks;

heed_status dbm_blocks_create(arena *owner, const dbm_network *network,
                              const dbm_dynamics *dynamics, size_t count,
                              const heed_runtime *runtime, dbm_blocks *blocks, heed_error *error);

/* Blocks that run at the same time have different workers. */
typedef heed_status dbm_block_function(void *shared, dbm_chains *chains, size_t worker,
                                       heed_error *error);

/* Selects each block, and passes it to `run`. `activity` names the work in traces. */
heed_status dbm_blocks_run(const dbm_blocks *blocks, const char *activity, dbm_block_function *run,
                           void *shared, heed_error *error);

/* dbm_chains_run, but the runtime can cancel it. */
heed_status dbm_advance(const heed_runtime *runtime, dbm_chains *chains, size_t cycle,
                        heed_error *error);

#endif
