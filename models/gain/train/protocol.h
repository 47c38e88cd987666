/* What can be trained, and the recipes of what is. */
#ifndef HEED_MODELS_GAIN_TRAIN_PROTOCOL_H
#define HEED_MODELS_GAIN_TRAIN_PROTOCOL_H

#include "io/cache/cache.h"
#include "io/store/folder.h"
#include "models/gain/sets/task_sets.h"

heed_status choices_check(heed_protocol_kind kind, heed_answers answers, heed_error *error);

heed_status protocol_check(const heed_protocol *protocol, heed_error *error);

/* Settings that are given as text go between these two, which tell `lr = 0` from no rate. */
heed_protocol protocol_before_parsing(void);
heed_status protocol_after_parsing(heed_protocol *protocol, heed_error *error);

/* Makes the automatic choices. All that follows takes a protocol that has been through this. */
heed_protocol protocol_resolve(heed_protocol protocol);

/* How many epochs a fit usually takes. */
size_t typical_epochs(const heed_protocol *protocol);

/* How many its progress is measured against. The paper's protocol often runs to the cap. */
size_t planned_epochs(const heed_protocol *protocol);

/* Whether the loss has fewer answers than the network has outputs. */
bool restricts_answers(const heed_protocol *protocol, const feature_cache *train);

/* Refuses what a set cannot give among `classes` classes of training images. */
heed_status check_contrast(const task_set *set, size_t classes, const heed_train_options *options,
                           heed_error *error);

/* That, and what the cache lacks for the set. */
heed_status check_trainable(const feature_cache *cache, const task_set *set,
                            const heed_train_options *options, heed_error *error);

/* The values of a recipe's keys "protocol" and "answers". Each is NULL where it is the paper's. */
const char *protocol_in_recipe(const heed_protocol *protocol);
const char *answers_in_recipe(const heed_protocol *protocol, const feature_cache *train);

/* Weights that differ only after the place give the same cache. A stored recipe of the paper's
 * protocol has no such key, and must stay current, so this is NULL there. */
const char *weights_in_recipe(const heed_protocol *protocol, const feature_cache *train);

heed_protocol_kind recipe_protocol(const json_t *recipe);
heed_answers recipe_answers(const json_t *recipe);

/* Before a claim: if the run has the product by the other protocol, says so. In a protected run
 * that is an error; elsewhere it is a notice, unless *explained says that one has been given. */
heed_status explain_new_protocol(const output_folder *run, const product *wanted, bool *explained,
                                 heed_error *error);

heed_status gain_recipe(arena *owner, const feature_cache *cache, const task_set *set,
                        const heed_protocol *protocol, json_t **recipe, heed_error *error);

/* The part of a gain's recipe that one of its baselines depends on. */
heed_status baseline_recipe(arena *owner, json_t *of_gain, heed_network baseline, json_t **recipe,
                            heed_error *error);

#endif
