/* Inference: a block of Gibbs chains, with a buffer of states for each layer.
 *
 * A chain's draws depend on its number, the seed and the cycle, so chains can be cut into blocks
 * and spread over threads in any way.
 *
 * Far fewer units change in a cycle than are on. So each layer keeps its inputs, and a cycle adds
 * or subtracts only the weights of the neighbours that changed. */
#ifndef HEED_MODELS_DBM_CHAINS_H
#define HEED_MODELS_DBM_CHAINS_H

#include "models/dbm/link.h"

enum { DBM_SPOTLIT_LAYERS = 2 };

/* A model, packed for the kernels. Any number of blocks can share it. */
typedef struct {
    const dbm_model *model;
    kernel_set kernels;
    dbm_link links[DBM_LEVELS];                 /* by their upper layer */
    dbm_point *centres[DBM_SPOTLIT_LAYERS + 1]; /* of the units that a spotlight can reach */
} dbm_network;

heed_status dbm_network_create(arena *owner, const dbm_model *model, heed_isa isa,
                               dbm_network *network, heed_error *error);

/* Refuses attention that this model cannot have. */
heed_status dbm_check_attention(const dbm_model *model, const heed_dbm_attention *attention,
                                heed_error *error);

typedef struct {
    const dbm_network *network;
    heed_dbm_attention attention;
    uint64_t seed;
    size_t room, first; /* the most chains; the number of the first */
    size_t cycle;       /* 0 after the sweep */
    bool clamped;
    size_t floor; /* the lowest layer that takes part */
    bit_matrix states[DBM_LEVELS];
    index_lists lists[DBM_LEVELS]; /* of the states, as a sweep or a run leaves them */
    change_log changes[DBM_LEVELS];
    float *bottom_up[DBM_LEVELS], *top_down[DBM_LEVELS]; /* (words, room, 64), with the biases */
    float *spotlit[DBM_SPOTLIT_LAYERS + 1]; /* (words, room, 64): bias plus spotlight, or NULL */
    float *total;                           /* (room, 64) */
} dbm_chains;

/* Room for `room` chains. Check the arena before use. */
dbm_chains dbm_chains_create(arena *owner, const dbm_network *network,
                             const heed_dbm_attention *attention, size_t room, uint64_t seed);

/* How many chains a block should hold, for `count` in all on this runtime. */
size_t dbm_block_size(const heed_runtime *runtime, size_t count);

/* Makes this the block of chains first … first + count − 1. Set states[0] next, then sweep. */
void dbm_chains_select(dbm_chains *chains, size_t first, size_t count);

/* Centres the spotlight of one chain of the block. Does nothing without a spotlight. */
void dbm_chains_aim(dbm_chains *chains, size_t row, dbm_point target);

/* Clamps the image, and samples layers 1 … top upward, each from its bottom-up input alone. */
void dbm_chains_sweep(dbm_chains *chains, size_t top);

/* Starts from the present states with nothing clamped, and leaves out the layers below `floor`,
 * which is below the top one. With a floor of 0 the image is sampled too. */
void dbm_chains_release(dbm_chains *chains, size_t floor);

/* Samples the odd layers and then the even ones, until `cycle` is reached. */
void dbm_chains_run(dbm_chains *chains, size_t cycle);

/* out (rows, 64) = the bottom-up input of one word of a layer, from the present states. */
void dbm_chains_bottom_up(const dbm_chains *chains, size_t level, size_t word, word_rows out);

#endif
