/* What can be trained, and the recipes of what is. */
#ifndef HEED_MODELS_GAIN_TRAIN_PROTOCOL_H
#define HEED_MODELS_GAIN_TRAIN_PROTOCOL_H

#include "io/cache/cache.h"
#include "models/gain/sets/task_sets.h"

heed_status protocol_check(const heed_protocol *protocol, heed_error *error);

/* Refuses what a set cannot give among `classes` classes of training images. */
heed_status check_contrast(const task_set *set, size_t classes, const heed_train_options *options,
                           heed_error *error);

/* That, and what the cache lacks for the set. */
heed_status check_trainable(const feature_cache *cache, const task_set *set,
                            const heed_train_options *options, heed_error *error);

heed_status gain_recipe(arena *owner, const feature_cache *cache, const task_set *set,
                        const heed_protocol *protocol, json_t **recipe, heed_error *error);

/* The part of a gain's recipe that one of its baselines depends on. */
heed_status baseline_recipe(arena *owner, json_t *of_gain, heed_network baseline, json_t **recipe,
                            heed_error *error);

#endif
