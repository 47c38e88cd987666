#include "models/dbm/recipe.h"

#include "models/dbm/data.h"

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
// clang-format on

heed_dbm_training heed_dbm_training_defaults(const char *source, heed_dbm_architecture layout) {
    const heed_dbm_subject subject = dbm_names_mnist(source) ? HEED_DBM_MNIST : HEED_DBM_SHAPES;
    const heed_dbm_recipe *shapes = layout == HEED_DBM_RRF ? &RRF_SHAPES : &PLAIN_SHAPES;
    return (heed_dbm_training){heed_dbm_data_defaults(source, HEED_DBM_TRAIN),
                               LAYERS[subject][layout],
                               subject == HEED_DBM_SHAPES ? *shapes : DIGITS};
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

heed_status dbm_check_recipe(const heed_dbm_recipe *recipe, heed_error *error) {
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

heed_status dbm_describe_recipe(arena *owner, const heed_dbm_recipe *recipe, json_t *more,
                                json_t **described, heed_error *error) {
    TRY(document_pack(
        owner, described, error, "{s:s, s:i, s:i, s:i, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:I}",
        "method", recipe->method == HEED_DBM_CD ? "cd" : "persistent", "steps", (int)recipe->steps,
        "epochs", (int)recipe->epochs, "batch", (int)recipe->batch, "rate", recipe->rate,
        "final share", recipe->final_share, "momentum", recipe->momentum, "decay", recipe->decay,
        "lasso", recipe->lasso, "initial bias", recipe->initial_bias, "spread", recipe->spread,
        "seed", (json_int_t)recipe->seed));
    return json_object_update(*described, more) == 0 ? HEED_OK : FAIL_MEMORY(error);
}
