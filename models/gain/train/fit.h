/* Training one task set's gain. */
#ifndef HEED_MODELS_GAIN_TRAIN_FIT_H
#define HEED_MODELS_GAIN_TRAIN_FIT_H

#include "engine/core/progress.h"
#include "models/gain/train/examples.h"

typedef struct {
    const network_head *head;
    const feature_cache *cache;
    const task_set *set;
    heed_protocol protocol;
    const char *checkpoint;
    uint64_t identity; /* of all the above: a checkpoint with another is ignored */
    double seconds_between_checkpoints;
    progress_meter *meter; /* counts the set's examples trained on */
    const bool *answers;   /* as restrict_answers takes them */
} fit_plan;

typedef struct {
    double training, holdout; /* the first is the mean over the epoch; the second may be NaN */
} epoch_losses;

typedef struct {
    float *gain; /* the parameters, in the protocol's shape */
    size_t steps, epochs, kept_epoch;
    const epoch_losses *curve; /* (epochs) */
    bool converged;            /* the stop rule ended it, not the cap on epochs */
} fitted_gain;

/* Trains until the protocol stops, from the checkpoint if there is one. It verifies the examples
 * that it uses. */
heed_status fit_gain(arena *owner, const fit_plan *plan, head_pass *pass, fitted_gain *fitted,
                     heed_error *error);

#endif
