/* Inference: a block of chains, with a buffer of states for each layer.
 *
 * A chain's draws depend on its number, the seed and the cycle, so chains can be cut into blocks
 * and spread over threads in any way.
 *
 * Far fewer units change in a cycle than are on. So each layer keeps its inputs, and a cycle adds
 * or subtracts only the weights of the neighbours that changed.
 *
 * Mean field is the same cycle, but a layer passes on its probabilities, and not the states drawn
 * from them. Only those that moved count as changes, so cycles get cheaper as they converge. */
#ifndef HEED_MODELS_DBM_INFER_CHAINS_H
#define HEED_MODELS_DBM_INFER_CHAINS_H

#include "engine/ops/float_states.h"
#include "models/dbm/model/network.h"

/* A zeroed struct means plain Gibbs sampling. */
typedef struct {
    heed_dbm_inference inference;
    heed_dbm_attention attention;
    uint64_t seed;
} dbm_dynamics;

typedef struct {
    const dbm_network *network;
    dbm_dynamics dynamics;
    float beta;         /* the inverse temperature, above 0: 1 unless annealing */
    float tolerance;    /* the least move of a mean that counts */
    size_t room, first; /* the most chains; the number of the first */
    size_t cycle;       /* 0 after the sweep */
    bool clamped;       /* the image */
    bool labels_given;  /* whether they are clamped too */
    size_t floor;       /* the lowest layer that takes part */
    bit_matrix states[DBM_LEVELS];
    float_states means[DBM_LEVELS], earlier_means[DBM_LEVELS]; /* for mean field */
    index_lists lists[DBM_LEVELS]; /* of the states or means, as a sweep or a run leaves them */
    change_log changes[DBM_LEVELS];
    float_states bottom_up[DBM_LEVELS], top_down[DBM_LEVELS]; /* with the biases */
    float_states spotlit[DBM_LEVELS]; /* bias plus spotlight, where there is one */
    float *total;                     /* (room, 64) */
} dbm_chains;

/* Room for `room` chains. Check the arena before use. */
dbm_chains dbm_chains_create(arena *owner, const dbm_network *network, const dbm_dynamics *dynamics,
                             size_t room);

static inline size_t dbm_chains_count(const dbm_chains *chains) {
    return chains->states[0].rows;
}

static inline bool dbm_has_means(const dbm_chains *chains) {
    return chains->dynamics.inference == HEED_DBM_MEAN_FIELD;
}

/* The share of a chain's hidden units that are on. */
float dbm_chains_activity(const dbm_chains *chains, size_t row);

/* Makes this the block of chains first … first + count − 1. Set states[0] next, then sweep. */
void dbm_chains_select(dbm_chains *chains, size_t first, size_t count);

/* Gives chain i the image order[i], and clamps its label too if `labels` is not NULL. */
void dbm_chains_clamp(dbm_chains *chains, const bit_matrix *images, const uint8_t *labels,
                      const uint32_t *order);

/* Centres the spotlight of one chain of the block. Does nothing without a spotlight. */
void dbm_chains_aim(dbm_chains *chains, size_t row, dbm_point target);

/* Clamps the image, and updates layers 1 … top upward, each from its bottom-up input alone. */
void dbm_chains_sweep(dbm_chains *chains, size_t top);

/* Starts from the present states with nothing clamped, and leaves out the layers below `floor`,
 * which is below the top one. With a floor of 0 the image is sampled too. */
void dbm_chains_release(dbm_chains *chains, size_t floor);

/* Updates the odd layers and then the even ones, until `cycle` is reached. */
void dbm_chains_run(dbm_chains *chains, size_t cycle);

/* out (rows, 64) = the probabilities of one hidden word, after a cycle or more without suppression.
 */
void dbm_chains_probabilities(const dbm_chains *chains, size_t level, size_t word, float *out);

/* out (rows, 64) = the bottom-up input of one word of a layer, from the present states. */
void dbm_chains_bottom_up(const dbm_chains *chains, size_t level, size_t word, word_rows out);

#endif
