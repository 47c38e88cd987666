/* Scores and counts by class, as records hold them. */
#ifndef HEED_MODELS_GAIN_EVAL_SCORE_RECORD_H
#define HEED_MODELS_GAIN_EVAL_SCORE_RECORD_H

#include "models/gain/eval/scoring.h"

/* Sets `key` of a JSON object to an array of counts. */
heed_status counts_to_json(json_t *object, const char *key, const uint32_t *counts, size_t length,
                           heed_error *error);

/* Returns whether the object has such an array, of this length. */
bool counts_from_json(const json_t *object, const char *key, uint32_t *counts, size_t length);

heed_status scores_to_json(arena *owner, const class_scores *scores, const feature_cache *cache,
                           json_t **result, heed_error *error);

/* Returns whether the result has whole scores, which match their checksum. */
bool scores_from_json(const json_t *result, const feature_cache *cache, class_scores *scores);

#endif
