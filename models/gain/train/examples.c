#include "models/gain/train/examples.h"

#include "engine/core/numbers.h"

task_set contrasted_classes(const feature_cache *cache, const task_set *set, double intensity) {
    task_set others = {0};
    for (size_t label = 0; intensity < 1 && label < HEED_CLASS_COUNT; label++)
        others.has[label] = !set->has[label] && cache_class_size(cache, label) > 0;
    return others;
}

static size_t held_out(const feature_cache *cache, size_t label, double share) {
    return (size_t)(share * (double)cache_class_size(cache, label));
}

example_counts count_examples(const feature_cache *cache, const task_set *set, double holdout) {
    example_counts counts = {0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label]) {
            counts.holdout += held_out(cache, label, holdout);
            counts.training += cache_class_size(cache, label) - held_out(cache, label, holdout);
        }
    return counts;
}

heed_status split_examples(arena *owner, const feature_cache *cache, const task_set *set,
                           double holdout, example_split *split, heed_error *error) {
    const example_counts counts = count_examples(cache, set, holdout);
    uint32_t *training = ARENA_NEW(owner, uint32_t, counts.training);
    uint32_t *held = ARENA_NEW(owner, uint32_t, counts.holdout);
    TRY(arena_check(owner, error));
    *split = (example_split){{training, counts.training}, {held, counts.holdout}};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        for (size_t i = 0; set->has[label] && i < cache_class_size(cache, label); i++)
            *(i < held_out(cache, label, holdout) ? held++ : training++) =
                (uint32_t)(cache->class_start[label] + i);
    return HEED_OK;
}

heed_status thin_examples(arena *owner, example_list *others, size_t own, heed_error *error) {
    const size_t count = min_size(others->count, max_size(own, HEED_CLASS_COUNT));
    uint32_t *kept = ARENA_NEW(owner, uint32_t, count);
    TRY(arena_check(owner, error));
    for (size_t i = 0; i < count; i++)
        kept[i] = others->at[i * others->count / count];
    *others = (example_list){kept, count};
    return HEED_OK;
}
