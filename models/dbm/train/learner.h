/* Moves one link's parameters toward the states of a batch of data, and away from those of chains.
 *
 * An update passes every lower word to dbm_learn_lower, and then every upper word to
 * dbm_learn_upper. Within each half, different words can go to different threads. */
#ifndef HEED_MODELS_DBM_TRAIN_LEARNER_H
#define HEED_MODELS_DBM_TRAIN_LEARNER_H

#include "models/dbm/model/link.h"

typedef enum { DBM_DATA, DBM_CHAINS, DBM_PHASES } dbm_phase;

typedef struct {
    const kernel_set *kernels;
    const dbm_link *link;
    bool centred; /* whether the weights follow covariances, and not mean products */
    index_lists *on_in[DBM_PHASES]; /* (lower words): the examples in which each unit is on */
    bit_matrix *turned;             /* (lower words) of (64, batch) */
    float *velocities;              /* the weights', then the upper and the lower biases' */
    float *up_velocity, *down_velocity;
    size_t velocity_count;
    float *upper_sums; /* (upper words, 64): the data's probabilities, summed over the last batch */
} dbm_learner;

heed_status dbm_learner_create(arena *owner, const kernel_set *kernels, const dbm_link *link,
                               size_t batch, dbm_learner *learner, heed_error *error);

/* Sets the velocities to zero. */
void dbm_learner_rest(const dbm_learner *learner);

/* The recipe's rule in an epoch, for a batch of `rows`. */
learning_rule dbm_rule_at(const heed_dbm_recipe *recipe, size_t level, size_t epoch, size_t rows);

/* Lists when each unit of a lower word was on, and moves their biases. */
void dbm_learn_lower(const dbm_learner *learner, learning_rule rule, size_t word,
                     const bit_matrix *const states[DBM_PHASES]);

/* Moves the weights and biases of an upper word, given its probabilities (rows, 64), which a
 * centred learner overwrites. */
void dbm_learn_upper(const dbm_learner *learner, learning_rule rule, size_t word,
                     float *const probabilities[DBM_PHASES], size_t rows);

#endif
