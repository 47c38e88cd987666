#include "models/gain/train/protocol.h"

#include "engine/core/numbers.h"
#include "engine/core/progress.h"
#include "models/gain/train/examples.h"

#include <math.h>

enum { MAX_EPOCHS = 100000 };
static const double PAPERS_RATE = 3e-4;
static const char BAD_RATE[] = "lr must be above 0, and at most 1000";

const char *const heed_baselines_names[] = {"none", "all-classes", "offset", "both", NULL};

const char *const heed_protocol_names[] = {"auto", "converged", "paper", NULL};
const char *const heed_answers_names[] = {"auto", "present", "all", NULL};

heed_protocol heed_default_protocol(void) {
    return (heed_protocol){.epochs = 300, .batch = 256, .holdout = 0.1, .intensity = 1};
}

heed_protocol protocol_resolve(heed_protocol protocol) {
    if (protocol.kind == HEED_AUTO_PROTOCOL)
        protocol.kind = protocol.lr != 0 ? HEED_PAPER : HEED_CONVERGED;
    const bool paper = protocol.kind == HEED_PAPER;
    if (paper && protocol.lr == 0)
        protocol.lr = PAPERS_RATE;
    if (protocol.answers == HEED_AUTO_ANSWERS)
        protocol.answers = paper ? HEED_ALL_ANSWERS : HEED_PRESENT_ANSWERS;
    return protocol;
}

size_t typical_epochs(const heed_protocol *protocol) {
    /* As docs/convergence.md measures them, and the mean of the authors' 85 sets. */
    static const size_t TYPICAL[] = {[HEED_CONVERGED] = 6, [HEED_PAPER] = 82};
    return protocol->holdout > 0 ? min_size(protocol->epochs, TYPICAL[protocol->kind])
                                 : protocol->epochs;
}

size_t planned_epochs(const heed_protocol *protocol) {
    return protocol->kind == HEED_PAPER ? protocol->epochs : typical_epochs(protocol);
}

heed_protocol protocol_before_parsing(void) {
    heed_protocol protocol = heed_default_protocol();
    protocol.lr = NAN;
    return protocol;
}

heed_status protocol_after_parsing(heed_protocol *protocol, heed_error *error) {
    if (protocol->lr == 0)
        return FAIL(error, HEED_BAD_ARGUMENT, BAD_RATE);
    if (isnan(protocol->lr))
        protocol->lr = 0;
    return protocol_check(protocol, error);
}

heed_status choices_check(heed_protocol_kind kind, heed_answers answers, heed_error *error) {
    if (kind > HEED_PAPER)
        return FAIL(error, HEED_BAD_ARGUMENT, "protocol must be converged or paper");
    if (answers > HEED_ALL_ANSWERS)
        return FAIL(error, HEED_BAD_ARGUMENT, "answers must be present or all");
    return HEED_OK;
}

heed_status protocol_check(const heed_protocol *protocol, heed_error *error) {
    if (protocol->epochs < 1 || protocol->epochs > MAX_EPOCHS)
        return FAIL(error, HEED_BAD_ARGUMENT, "epochs must be from 1 to %d", MAX_EPOCHS);
    if (protocol->batch < 1)
        return FAIL(error, HEED_BAD_ARGUMENT, "batch must be 1 or more");
    if (!(protocol->lr >= 0 && protocol->lr <= 1000))
        return FAIL(error, HEED_BAD_ARGUMENT, BAD_RATE);
    TRY(choices_check(protocol->kind, protocol->answers, error));
    if (protocol->lr > 0 && protocol->kind == HEED_CONVERGED)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "lr is the rate of protocol = paper, and the converged protocol finds its own; "
                    "leave one of them out");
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
    const bool present = options->protocol.answers == HEED_PRESENT_ANSWERS;
    if (options->baselines & HEED_OFFSET_BASELINE && set_size(set) == HEED_CLASS_COUNT)
        return FAIL(error, HEED_BAD_INPUT,
                    "set '%s' has all %d classes, so an offset on its logits would change nothing",
                    set->name, HEED_CLASS_COUNT);
    if (present && classes == 1)
        return FAIL(error, HEED_BAD_INPUT,
                    "the training images have one class, which is the only answer present; add "
                    "other classes, or set answers = all");
    return HEED_OK;
}

static heed_status check_holdout(const feature_cache *cache, const task_set *classes,
                                 const char *relation, const char *name,
                                 const heed_protocol *protocol, heed_error *error) {
    const double holdout = protocol->holdout;
    if (holdout > 0 && set_size(classes) > 0 &&
        count_examples(cache, classes, protocol).holdout == 0)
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
    TRY(check_holdout(cache, set, "of", set->name, protocol, error));
    return check_holdout(cache, &others, "outside", set->name, protocol, error);
}

const char *protocol_in_recipe(const heed_protocol *protocol) {
    return protocol->kind == HEED_PAPER ? NULL : heed_protocol_names[protocol->kind];
}

const char *weights_in_recipe(const heed_protocol *protocol, const feature_cache *train) {
    return protocol->kind == HEED_PAPER ? NULL : train->origin.weights;
}

heed_protocol_kind recipe_protocol(const json_t *recipe) {
    return json_object_get(recipe, "protocol") ? HEED_CONVERGED : HEED_PAPER;
}

bool restricts_answers(const heed_protocol *protocol, const feature_cache *train) {
    return protocol->answers == HEED_PRESENT_ANSWERS && train->summary.classes < HEED_CLASS_COUNT;
}

const char *answers_in_recipe(const heed_protocol *protocol, const feature_cache *train) {
    return restricts_answers(protocol, train) ? heed_answers_names[protocol->answers] : NULL;
}

heed_answers recipe_answers(const json_t *recipe) {
    return json_object_get(recipe, "answers") ? HEED_PRESENT_ANSWERS : HEED_ALL_ANSWERS;
}

heed_status explain_new_protocol(const output_folder *run, const product *wanted, bool *explained,
                                 heed_error *error) {
    SCOPED_ARENA(scratch);
    json_t *recipe, *result;
    if (*explained || run->policy == FOLDER_PREVIEW)
        return HEED_OK;
    TRY(record_find(&scratch, run->path, wanted->record, &recipe, &result, error));
    if (!result || recipe_protocol(recipe) == recipe_protocol(wanted->recipe))
        return HEED_OK;
    const char *old = heed_protocol_names[recipe_protocol(recipe)];
    const char *new = heed_protocol_names[recipe_protocol(wanted->recipe)];
    if (run->policy == FOLDER_PROTECT)
        return FAIL(
            error, HEED_CONFLICT,
            "%s: was made with protocol %s, not %s; give --protocol %s to go on with it, or "
            "choose another output",
            run->path, old, new, old);
    notify(run->runtime,
           "%s: was made with protocol = %s, and the settings now mean protocol = %s, so what "
           "depends on that moves aside; with protocol = %s it comes back",
           run->path, old, new, old);
    *explained = true;
    return HEED_OK;
}

/* The shape, intensity, protocol, answers and weights are left out for the paper's settings. */
heed_status gain_recipe(arena *owner, const feature_cache *cache, const task_set *set,
                        const heed_protocol *protocol, json_t **recipe, heed_error *error) {
    return json_doc_pack(
        owner, recipe, error, "{s:s, s:I, s:I, s:o*, s:f, s:I, s:s*, s:o*, s:s*, s:s*, s:s*, s:s}",
        "cache", cache->checksum, "epochs", (json_int_t)protocol->epochs, "batch",
        (json_int_t)protocol->batch, "lr", protocol->lr > 0 ? json_real(protocol->lr) : NULL,
        "holdout", protocol->holdout, "seed", (json_int_t)protocol->seed, "shape",
        protocol->shape == HEED_GAIN_FULL ? NULL : heed_gain_shape_names[protocol->shape],
        "intensity", protocol->intensity < 1 ? json_real(protocol->intensity) : NULL, "protocol",
        protocol_in_recipe(protocol), "answers", answers_in_recipe(protocol, cache), "weights",
        weights_in_recipe(protocol, cache), "classes", set_class_ids(set).text);
}

heed_status baseline_recipe(arena *owner, json_t *of_gain, heed_network baseline, json_t **recipe,
                            heed_error *error) {
    static const char *const IGNORED[HEED_NETWORK_COUNT][6] = {
        [HEED_ALL_CLASSES] = {"classes", "intensity"},
        [HEED_OFFSET] = {"epochs", "batch", "lr", "seed", "shape"}};
    *recipe = json_copy(of_gain);
    TRY(arena_adopt(owner, *recipe, json_doc_release, error));
    for (const char *const *key = IGNORED[baseline]; *key; key++)
        json_object_del(*recipe, *key);
    return HEED_OK;
}
