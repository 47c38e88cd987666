/* Finding one task set with given properties, by simulated annealing over swaps of one class. */
#ifndef HEED_MODELS_GAIN_SETS_ANNEAL_H
#define HEED_MODELS_GAIN_SETS_ANNEAL_H

#include "engine/core/random.h"
#include "models/gain/sets/similarity.h"

/* The classes to choose from. */
typedef struct {
    size_t count;
    uint16_t labels[HEED_CLASS_COUNT];
    double difficulty[HEED_CLASS_COUNT]; /* by label */
    const similarity_matrix *similarity;
} class_pool;

/* Missing `value` by more than `tolerance` costs `weight` for each unit and each class. */
typedef struct {
    double value, tolerance, weight;
} property_goal;

typedef struct {
    size_t size; /* 2 or more, and below the pool's */
    property_goal difficulty, similarity;
    const task_set *others; /* the result differs from each of these */
    size_t other_count;
    double overlap_weight; /* the cost of each class shared with each of them */
} set_goal;

typedef struct {
    task_set set;
    double cost; /* infinite if there is no set yet */
    bool on_target;
} set_candidate;

/* Anneals once, and replaces `best` if it finds a cheaper set. With `start` it refines that set
 * from a low temperature; without, it starts from a random set and a high one. */
void anneal_set(const class_pool *pool, const set_goal *goal, const task_set *start,
                random_stream *stream, set_candidate *best);

/* The mean over the set's classes. */
double set_difficulty(const task_set *set, const class_pool *pool);

#endif
