/* Top-1 accuracy over all 1,000 outputs, by class. */
#ifndef HEED_MODELS_GAIN_SCORING_H
#define HEED_MODELS_GAIN_SCORING_H

#include "models/backbone/head.h"

typedef struct {
    uint32_t correct[HEED_CLASS_COUNT];
} class_scores;

/* Verifies the cache, and scores all of it under each gain. A NULL gain is the base network. */
heed_status score_gains(const network_head *head, const feature_cache *cache,
                        const float *const *gains, size_t count, const heed_runtime *runtime,
                        class_scores *scores, heed_error *error);

/* Fails if the validation cache is the training cache, given by its checksum. */
heed_status check_kept_apart(const feature_cache *val, const char *training_checksum,
                             heed_error *error);

#endif
