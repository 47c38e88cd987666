/* What a pass over the training images shows of their classes: how alike they look to the network,
 * as the cosine between their mean representations, and how often it gets them wrong. */
#ifndef HEED_MODELS_GAIN_SETS_SIMILARITY_H
#define HEED_MODELS_GAIN_SETS_SIMILARITY_H

#include "models/backbone/head.h"
#include "models/gain/sets/task_sets.h"

/* By label. */
typedef struct {
    float at[HEED_CLASS_COUNT][HEED_CLASS_COUNT];
} similarity_matrix;

typedef struct {
    similarity_matrix similarity;
    /* Images whose top answer is right, among all outputs and among the cache's own classes. */
    uint32_t correct[HEED_CLASS_COUNT], correct_among_present[HEED_CLASS_COUNT];
} class_measures;

/* Measures the `wanted` classes, each of which has examples in the cache. On the way it verifies
 * those examples. Each finished class goes into the journal at `checkpoint`, and is taken from
 * there after an interruption. The caller removes that file once its own work is done. */
heed_status measure_classes(const network_head *head, const feature_cache *cache,
                            const bool wanted[HEED_CLASS_COUNT], const char *checkpoint,
                            class_measures *measures, heed_error *error);

/* The share of a class's training images whose top answer is wrong. */
double training_error(const class_measures *measures, const feature_cache *cache, size_t label,
                      heed_answers answers);

/* The mean over pairs of the set's classes; NaN for a single class. */
double set_similarity(const task_set *set, const similarity_matrix *similarity);

#endif
