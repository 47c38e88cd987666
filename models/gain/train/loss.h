/* The training objective: mean cross-entropy over the outputs that compete. */
#ifndef HEED_MODELS_GAIN_TRAIN_LOSS_H
#define HEED_MODELS_GAIN_TRAIN_LOSS_H

#include "models/backbone/head.h"

/* Indices into a cache. */
typedef struct {
    const uint32_t *at;
    size_t count;
} example_list;

/* Returns the examples' mean loss under `gain`, and sets its gradient unless that is NULL.
 * `answers` is as restrict_answers takes it. */
double gain_loss(const network_head *head, head_pass *pass, const feature_cache *cache,
                 const bool *answers, example_list examples, const float *gain, float *gradient);

#endif
