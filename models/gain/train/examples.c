#include "models/gain/train/examples.h"

#include "engine/core/numbers.h"

task_set classes_present(const feature_cache *cache) {
    task_set present = {0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        present.has[label] = cache_class_size(cache, label) > 0;
    return present;
}

task_set contrasted_classes(const feature_cache *cache, const task_set *set, double intensity) {
    task_set others = classes_present(cache);
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        others.has[label] &= intensity < 1 && !set->has[label];
    return others;
}

static size_t held_out(const feature_cache *cache, size_t label, const heed_protocol *protocol) {
    const size_t images = cache_class_size(cache, label);
    const bool at_least_one =
        protocol->kind == HEED_CONVERGED && protocol->holdout > 0 && images > 1;
    return max_size((size_t)(protocol->holdout * (double)images), at_least_one);
}

example_counts count_examples(const feature_cache *cache, const task_set *set,
                              const heed_protocol *protocol) {
    example_counts counts = {0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label]) {
            counts.holdout += held_out(cache, label, protocol);
            counts.training += cache_class_size(cache, label) - held_out(cache, label, protocol);
        }
    return counts;
}

heed_status split_examples(arena *owner, const feature_cache *cache, const task_set *set,
                           const heed_protocol *protocol, example_split *split, heed_error *error) {
    const example_counts counts = count_examples(cache, set, protocol);
    uint32_t *training = ARENA_NEW(owner, uint32_t, counts.training);
    uint32_t *held = ARENA_NEW(owner, uint32_t, counts.holdout);
    TRY(arena_check(owner, error));
    *split = (example_split){{training, counts.training}, {held, counts.holdout}};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        for (size_t i = 0; set->has[label] && i < cache_class_size(cache, label); i++)
            *(i < held_out(cache, label, protocol) ? held++ : training++) =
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
