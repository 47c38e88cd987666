#include "models/dbm/train/recipe.h"

#include "engine/core/arguments.h"
#include "models/dbm/data/data.h"

#include <float.h>

enum { MOST_STEPS = 1000, MOST_EPOCHS = 100000, LARGEST_BATCH = 65536 };

static const heed_dbm_layers LAYERS[][HEED_DBM_RRF + 1] = {
    [HEED_DBM_SHAPES] = {{3, {500, 500, 500}}, {2, {750, 750}}, {3, {26, 26, 26}, {7, 13, 26}}},
    [HEED_DBM_MNIST] = {{3, {500, 500, 2000}}, {2, {500, 2500}}, {3, {28, 28, 43}, {7, 13, 26}}},
};

/* Chosen on validation draws. */
// clang-format off
static const heed_dbm_recipe PLAIN_SHAPES = {
    HEED_DBM_CD, .steps = 1, .epochs = 15, .batch = 100, .rate = 0.05, .final_share = 0.1,
    .momentum = 0.9, .decay = 5e-4, .initial_bias = -4, .spread = 0.2, .lasso = 5e-4};
static const heed_dbm_recipe RRF_SHAPES = {
    HEED_DBM_CD, .steps = 1, .epochs = 50, .batch = 100, .rate = 0.1, .final_share = 0.1,
    .momentum = 0.9, .decay = 3e-4, .initial_bias = -4, .spread = 0.2};
static const heed_dbm_recipe DIGITS = {
    HEED_DBM_PERSISTENT, .steps = 1, .epochs = 12, .batch = 50, .rate = 0.1, .final_share = 0.05,
    .decay = 1e-4, .initial_bias = -4, .spread = 0.1};
static const heed_dbm_joint JOINT = {
    .batch = 100, .cycles = 10, .steps = 5, .rate = 1e-3, .final_share = 0.05, .decay = 2e-4};
// clang-format on

heed_dbm_training heed_dbm_training_defaults(const char *source, heed_dbm_architecture layout) {
    const heed_dbm_subject subject = dbm_names_mnist(source) ? HEED_DBM_MNIST : HEED_DBM_SHAPES;
    const heed_dbm_recipe *shapes = layout == HEED_DBM_RRF ? &RRF_SHAPES : &PLAIN_SHAPES;
    return (heed_dbm_training){heed_dbm_data_defaults(source, HEED_DBM_TRAIN),
                               layout <= HEED_DBM_RRF ? LAYERS[subject][layout]
                                                      : (heed_dbm_layers){0},
                               subject == HEED_DBM_SHAPES ? *shapes : DIGITS, .joint = JOINT};
}

static heed_status check_count(const char *name, size_t count, size_t most, heed_error *error) {
    if (count < 1 || count > most)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s must be from 1 to %zu", name, most);
    return HEED_OK;
}

static heed_status check_real(const char *name, double value, double low, double high,
                              heed_error *error) {
    if (!(value >= low && value <= high))
        return FAIL(error, HEED_BAD_ARGUMENT, "%s must be from %g to %g", name, low, high);
    return HEED_OK;
}

static heed_status check_recipe(const heed_dbm_recipe *recipe, heed_error *error) {
    TRY(enum_check("heed_dbm_method", recipe->method, HEED_DBM_PERSISTENT, error));
    TRY(check_count("steps", recipe->steps, MOST_STEPS, error));
    TRY(check_count("epochs", recipe->epochs, MOST_EPOCHS, error));
    TRY(check_count("the batch", recipe->batch, LARGEST_BATCH, error));
    TRY(check_real("the rate", recipe->rate, 0, FLT_MAX, error));
    TRY(check_real("the rate's final share", recipe->final_share, 0, FLT_MAX, error));
    TRY(check_real("momentum", recipe->momentum, 0, 1, error));
    TRY(check_real("the decay", recipe->decay, 0, FLT_MAX, error));
    TRY(check_real("the lasso", recipe->lasso, 0, FLT_MAX, error));
    TRY(check_real("the spread", recipe->spread, 0, 100, error));
    return check_real("the initial bias", recipe->initial_bias, -100, 100, error);
}

heed_dbm_recipe dbm_joint_recipe(const heed_dbm_training *training) {
    const heed_dbm_joint *joint = &training->joint;
    return (heed_dbm_recipe){HEED_DBM_PERSISTENT,   joint->steps,
                             joint->epochs,         joint->batch,
                             joint->rate,           joint->final_share,
                             .decay = joint->decay, .seed = training->recipe.seed};
}

static heed_status check_joint(const heed_dbm_training *training, heed_error *error) {
    const heed_dbm_recipe recipe = dbm_joint_recipe(training);
    if (training->layers.depth == 1)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "it needs two hidden layers or more; the greedy stage trains one as a whole");
    if (recipe.batch < 2)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the batch must be 2 or more, since the weights follow its covariances");
    TRY(check_count("the cycles of mean field", training->joint.cycles, MOST_STEPS, error));
    return check_recipe(&recipe, error);
}

heed_status dbm_check_training(const heed_dbm_training *training, heed_error *error) {
    TRY(check_recipe(&training->recipe, error));
    if (training->unlabelled && training->data.labels)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "%s: a model without label units has no use for labels", training->data.labels);
    if (training->from && !training->joint.epochs)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "%s: starting from a model is for joint training, which has no epochs",
                    training->from);
    if (training->joint.epochs && check_joint(training, error) != HEED_OK)
        return FAIL(error, HEED_BAD_ARGUMENT, "joint training: %s", error->message);
    return HEED_OK;
}

static heed_status describe_joint(const heed_dbm_joint *joint, json_t *described,
                                  heed_error *error) {
    json_t *settings =
        json_pack("{s:i, s:i, s:i, s:i, s:f, s:f, s:f}", "joint epochs", (int)joint->epochs,
                  "joint batch", (int)joint->batch, "joint cycles", (int)joint->cycles,
                  "joint steps", (int)joint->steps, "joint rate", joint->rate, "joint final share",
                  joint->final_share, "joint decay", joint->decay);
    return json_object_update_new(described, settings) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

heed_status dbm_describe_training(arena *owner, const heed_dbm_training *training, json_t *more,
                                  json_t **described, heed_error *error) {
    const heed_dbm_recipe *recipe = &training->recipe;
    TRY(json_doc_pack(
        owner, described, error, "{s:s, s:i, s:i, s:i, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:I}",
        "method", recipe->method == HEED_DBM_CD ? "cd" : "persistent", "steps", (int)recipe->steps,
        "epochs", (int)recipe->epochs, "batch", (int)recipe->batch, "rate", recipe->rate,
        "final share", recipe->final_share, "momentum", recipe->momentum, "decay", recipe->decay,
        "lasso", recipe->lasso, "initial bias", recipe->initial_bias, "spread", recipe->spread,
        "seed", (json_int_t)recipe->seed));
    if (training->unlabelled && json_object_set(*described, "unlabelled", json_true()) != 0)
        return FAIL_MEMORY(error);
    if (training->joint.epochs)
        TRY(describe_joint(&training->joint, *described, error));
    return json_object_update(*described, more) == 0 ? HEED_OK : FAIL_MEMORY(error);
}

size_t dbm_planned_epochs(const json_t *described, size_t depth) {
    return depth * (size_t)json_integer_value(json_object_get(described, "epochs")) +
           (size_t)json_integer_value(json_object_get(described, "joint epochs"));
}
