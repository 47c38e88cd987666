/* Training one task set's gain. */
#ifndef HEED_MODELS_GAIN_FIT_H
#define HEED_MODELS_GAIN_FIT_H

#include "engine/progress.h"
#include "models/gain/loss.h"
#include "models/gain/optimizer.h"
#include "models/gain/task_sets.h"

typedef struct {
    double training, holdout; /* the first is the mean over the epoch; the second may be NaN */
} epoch_losses;

/* All that training depends on, in one block, so that a checkpoint is a copy of it. */
typedef struct {
    uint64_t checksum; /* of the rest, in a checkpoint */
    float gain[FEATURE_COUNT], best_gain[FEATURE_COUNT];
    adam_state adam;
    stop_rule rule;
    size_t epochs, position; /* whole epochs done, and examples of the next */
    double loss_sum;         /* over those examples */
    epoch_losses curve[];    /* (protocol.epochs) */
} fit_state;

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    const task_set *set;
    heed_protocol protocol;
    const char *checkpoint;
    uint64_t identity; /* of all the above: a checkpoint with another is ignored */
    double seconds_between_checkpoints;
    progress_meter *meter; /* counts the examples trained on */
} fit_plan;

typedef struct {
    size_t training, holdout;
} example_counts;

example_counts count_examples(const feature_cache *cache, const task_set *set, double holdout);

/* Trains until the protocol stops, from the checkpoint if there is one. The result is in
 * (*state)->best_gain. */
heed_status fit_gain(arena *owner, const fit_plan *plan, head_pass *pass, fit_state **state,
                     heed_error *error);

#endif
