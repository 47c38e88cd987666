/* The three groups of task sets. Each spreads one property over all that it can reach, and holds
 * the other two fixed: size at the group's own, the others at the mean over all classes. */
#ifndef HEED_MODELS_GAIN_SETS_SEARCH_H
#define HEED_MODELS_GAIN_SETS_SEARCH_H

#include "models/gain/sets/anneal.h"

enum { MIN_DESIGN_CLASSES = 8, MAX_GROUP_SETS = 40 };

typedef struct {
    size_t count;
    size_t sizes[MAX_GROUP_SETS];
} group_layout;

/* With 1,000 classes these are the paper's numbers and sizes of sets. With fewer they scale down.
 */
group_layout layout_of_group(heed_property varied, size_t classes);

/* Refuses a search among too few classes. The names are of the data that share them. */
heed_status check_pool_size(size_t classes, const char *train, const char *val, heed_error *error);

/* Adds the groups' sets to the list. The pool has MIN_DESIGN_CLASSES or more. */
heed_status search_sets(const class_pool *pool, uint64_t seed, const heed_runtime *runtime,
                        set_list *sets, heed_error *error);

/* One group that crosses each size of the size group with a low and a high difficulty, and with a
 * low and a high similarity. */
group_layout covarying_layout(size_t classes);

heed_status search_covarying_sets(const class_pool *pool, uint64_t seed,
                                  const heed_runtime *runtime, set_list *sets, heed_error *error);

#endif
