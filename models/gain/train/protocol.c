#include "models/gain/train/protocol.h"

#include "models/gain/train/examples.h"

enum { MAX_EPOCHS = 100000 };

const char *const heed_baselines_names[] = {"none", "all-classes", "offset", "both", NULL};

heed_protocol heed_default_protocol(void) {
    return (heed_protocol){.epochs = 300, .batch = 256, .lr = 3e-4, .holdout = 0.1, .intensity = 1};
}

heed_status protocol_check(const heed_protocol *protocol, heed_error *error) {
    if (protocol->epochs < 1 || protocol->epochs > MAX_EPOCHS)
        return FAIL(error, HEED_BAD_ARGUMENT, "epochs must be from 1 to %d", MAX_EPOCHS);
    if (protocol->batch < 1)
        return FAIL(error, HEED_BAD_ARGUMENT, "batch must be 1 or more");
    if (!(protocol->lr > 0 && protocol->lr <= 1000))
        return FAIL(error, HEED_BAD_ARGUMENT, "lr must be above 0, and at most 1000");
    if (!(protocol->holdout >= 0 && protocol->holdout < 1))
        return FAIL(error, HEED_BAD_ARGUMENT, "holdout must be 0 or more, and below 1");
    if (protocol->shape > HEED_GAIN_POSITION)
        return FAIL(error, HEED_BAD_ARGUMENT, "shape must be full, channel or position");
    if (!(protocol->intensity > 0 && protocol->intensity <= 1))
        return FAIL(
            error, HEED_BAD_ARGUMENT,
            "intensity is the set's share of the loss, so it must be above 0 and at most 1, "
            "not %g",
            protocol->intensity);
    return HEED_OK;
}

heed_status check_contrast(const task_set *set, size_t classes, const heed_train_options *options,
                           heed_error *error) {
    const double intensity = options->protocol.intensity;
    if (intensity < 1 && set_size(set) == classes)
        return FAIL(
            error, HEED_BAD_INPUT,
            "intensity %g gives part of the loss to the classes outside a set, but set '%s' "
            "has all %zu classes of the training images",
            intensity, set->name, classes);
    if (options->baselines & HEED_OFFSET_BASELINE && set_size(set) == HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT,
                    "set '%s' has all %d classes, so an offset on its logits would change nothing",
                    set->name, HEED_CLASS_COUNT);
    return HEED_OK;
}

static heed_status check_holdout(const feature_cache *cache, const task_set *classes,
                                 const char *relation, const char *name, double holdout,
                                 heed_error *error) {
    if (holdout > 0 && set_size(classes) > 0 &&
        count_examples(cache, classes, holdout).holdout == 0)
        return FAIL(
            error, HEED_BAD_INPUT,
            "%s: has too few images to hold out %g of any class %s set '%s'; raise holdout, "
            "or set it to 0",
            cache->path, holdout, relation, name);
    return HEED_OK;
}

heed_status check_trainable(const feature_cache *cache, const task_set *set,
                            const heed_train_options *options, heed_error *error) {
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        if (set->has[label] && cache_class_size(cache, label) == 0)
            return FAIL(error, HEED_BAD_INPUT, "%s: has no images of %s (%s), which set '%s' needs",
                        cache->path, heed_class_id(label), heed_class_names(label), set->name);
    TRY(check_contrast(set, cache->summary.classes, options, error));
    const heed_protocol *protocol = &options->protocol;
    const task_set others = contrasted_classes(cache, set, protocol->intensity);
    TRY(check_holdout(cache, set, "of", set->name, protocol->holdout, error));
    return check_holdout(cache, &others, "outside", set->name, protocol->holdout, error);
}

/* The shape and the intensity are left out at their defaults, as in runs made before them. */
heed_status gain_recipe(arena *owner, const feature_cache *cache, const task_set *set,
                        const heed_protocol *protocol, json_t **recipe, heed_error *error) {
    return document_pack(
        owner, recipe, error, "{s:s, s:I, s:I, s:f, s:f, s:I, s:s*, s:o*, s:s}", "cache",
        cache->checksum, "epochs", (json_int_t)protocol->epochs, "batch",
        (json_int_t)protocol->batch, "lr", protocol->lr, "holdout", protocol->holdout, "seed",
        (json_int_t)protocol->seed, "shape",
        protocol->shape == HEED_GAIN_FULL ? NULL : heed_gain_shape_names[protocol->shape],
        "intensity", protocol->intensity < 1 ? json_real(protocol->intensity) : NULL, "classes",
        set_class_ids(set).text);
}

heed_status baseline_recipe(arena *owner, json_t *of_gain, heed_network baseline, json_t **recipe,
                            heed_error *error) {
    static const char *const IGNORED[HEED_NETWORK_COUNT][6] = {
        [HEED_ALL_CLASSES] = {"classes", "intensity"},
        [HEED_OFFSET] = {"epochs", "batch", "lr", "seed", "shape"}};
    *recipe = json_copy(of_gain);
    TRY(arena_adopt(owner, *recipe, document_release, error));
    for (const char *const *key = IGNORED[baseline]; *key; key++)
        json_object_del(*recipe, *key);
    return HEED_OK;
}
