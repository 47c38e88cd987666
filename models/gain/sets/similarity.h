/* How alike classes look to the network: the cosine between their mean representations. */
#ifndef HEED_MODELS_GAIN_SETS_SIMILARITY_H
#define HEED_MODELS_GAIN_SETS_SIMILARITY_H

#include "models/backbone/head.h"
#include "models/gain/sets/task_sets.h"

/* By label. */
typedef struct {
    float at[HEED_CLASS_COUNT][HEED_CLASS_COUNT];
} similarity_matrix;

/* Fills the rows and columns of the `wanted` classes, each of which has examples in the cache.
 * On the way it verifies those examples. Each finished class goes into the journal at `checkpoint`,
 * and is taken from there after an interruption. The caller removes that file once the work that
 * needs the similarity is done. */
heed_status measure_similarity(const network_head *head, const feature_cache *cache,
                               const bool wanted[HEED_CLASS_COUNT], const char *checkpoint,
                               similarity_matrix *similarity, heed_error *error);

/* The mean over pairs of the set's classes; NaN for a single class. */
double set_similarity(const task_set *set, const similarity_matrix *similarity);

#endif
