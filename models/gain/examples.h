/* Which examples of a training cache a task set learns from. */
#ifndef HEED_MODELS_GAIN_EXAMPLES_H
#define HEED_MODELS_GAIN_EXAMPLES_H

#include "models/gain/loss.h"
#include "models/gain/task_sets.h"

typedef struct {
    size_t training, holdout;
} example_counts;

typedef struct {
    example_list training, holdout;
} example_split;

/* The cache's classes that are not in the set. */
task_set other_classes(const feature_cache *cache, const task_set *set);

example_counts count_examples(const feature_cache *cache, const task_set *set, double holdout);

/* The hold-out is the first images of each class, by name. */
heed_status split_examples(arena *owner, const feature_cache *cache, const task_set *set,
                           double holdout, example_split *split, heed_error *error);

/* How many of `others` examples stand for them all, in a mean that is set beside one over `own`.
 * More would cost time, and add little precision to the two together. */
size_t thinned_count(size_t others, size_t own);

/* Keeps that many, evenly spaced. */
heed_status thin_examples(arena *owner, example_list *others, size_t own, heed_error *error);

#endif
