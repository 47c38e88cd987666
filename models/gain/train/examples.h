/* Which examples of a training cache a task set learns from. */
#ifndef HEED_MODELS_GAIN_TRAIN_EXAMPLES_H
#define HEED_MODELS_GAIN_TRAIN_EXAMPLES_H

#include "models/gain/sets/task_sets.h"
#include "models/gain/train/loss.h"

typedef struct {
    size_t training, holdout;
} example_counts;

typedef struct {
    example_list training, holdout;
} example_split;

task_set classes_present(const feature_cache *cache);

/* The classes that have the rest of the loss: the cache's others, or none at an intensity of 1. */
task_set contrasted_classes(const feature_cache *cache, const task_set *set, double intensity);

example_counts count_examples(const feature_cache *cache, const task_set *set,
                              const heed_protocol *protocol);

/* The hold-out is the first images of each class, by name: the protocol's share, rounded down, but
 * under the converged protocol at least one of two or more. */
heed_status split_examples(arena *owner, const feature_cache *cache, const task_set *set,
                           const heed_protocol *protocol, example_split *split, heed_error *error);

/* Keeps evenly spaced examples of the other classes: as many as the set's `own`, or 1,000 if that
 * is more. The rest would cost time, and add little precision to a loss that has both terms. */
heed_status thin_examples(arena *owner, example_list *others, size_t own, heed_error *error);

#endif
