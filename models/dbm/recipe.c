#include "models/dbm/recipe.h"

#include "models/dbm/data.h"

#include <math.h>

enum { MOST_STEPS = 1000, MOST_EPOCHS = 100000, LARGEST_BATCH = 65536 };

static const heed_dbm_layers LAYERS[][HEED_DBM_RRF + 1] = {
    [HEED_DBM_SHAPES] = {{3, {500, 500, 500}}, {2, {750, 750}}, {3, {26, 26, 26}, {7, 13, 26}}},
    [HEED_DBM_MNIST] = {{3, {500, 500, 2000}}, {2, {500, 2500}}, {3, {28, 28, 43}, {7, 13, 26}}},
};

/* Chosen on validation draws. */
static const heed_dbm_recipe RECIPES[] = {
    [HEED_DBM_SHAPES] = {HEED_DBM_CD, .steps = 1, .epochs = 10, .batch = 100, .rate = 0.1,
                         .final_share = 0.1, .momentum = 0.5, .decay = 1e-4, .initial_bias = -4},
    [HEED_DBM_MNIST] = {HEED_DBM_PERSISTENT, .steps = 1, .epochs = 10, .batch = 100, .rate = 0.05,
                        .final_share = 0.1, .momentum = 0.5, .decay = 1e-4, .initial_bias = -4},
};

heed_dbm_training heed_dbm_training_defaults(const char *source, heed_dbm_architecture layout) {
    const heed_dbm_subject subject = dbm_names_shapes(source) ? HEED_DBM_SHAPES : HEED_DBM_MNIST;
    return (heed_dbm_training){heed_dbm_data_defaults(source, HEED_DBM_TRAIN),
                               LAYERS[subject][layout], RECIPES[subject]};
}

static heed_status check_count(const char *name, size_t count, size_t most, heed_error *error) {
    if (count < 1 || count > most)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s must be from 1 to %zu", name, most);
    return HEED_OK;
}

heed_status dbm_check_recipe(const heed_dbm_recipe *recipe, heed_error *error) {
    TRY(check_count("steps", recipe->steps, MOST_STEPS, error));
    TRY(check_count("epochs", recipe->epochs, MOST_EPOCHS, error));
    TRY(check_count("the batch", recipe->batch, LARGEST_BATCH, error));
    if (!(recipe->rate > 0 && recipe->final_share >= 0 && recipe->decay >= 0) ||
        !isfinite(recipe->rate + recipe->final_share + recipe->decay))
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the rate must be positive, and its final share and the decay 0 or more");
    if (!(recipe->momentum >= 0 && recipe->momentum < 1))
        return FAIL(error, HEED_BAD_ARGUMENT, "momentum must be 0 or more, and below 1");
    if (!(fabs(recipe->initial_bias) <= 100))
        return FAIL(error, HEED_BAD_ARGUMENT, "the initial bias must be from -100 to 100");
    return HEED_OK;
}

heed_status dbm_describe_recipe(arena *owner, const heed_dbm_recipe *recipe, json_t *more,
                                json_t **described, heed_error *error) {
    TRY(document_pack(owner, described, error, "{s:s, s:i, s:i, s:i, s:f, s:f, s:f, s:f, s:f, s:I}",
                      "method", recipe->method == HEED_DBM_CD ? "cd" : "persistent", "steps",
                      (int)recipe->steps, "epochs", (int)recipe->epochs, "batch", (int)recipe->batch,
                      "rate", recipe->rate, "final share", recipe->final_share, "momentum",
                      recipe->momentum, "decay", recipe->decay, "initial bias", recipe->initial_bias,
                      "seed", (json_int_t)recipe->seed));
    return json_object_update(*described, more) == 0 ? HEED_OK : FAIL_MEMORY(error);
}
