#include "models/dbm/study/design.h"

const char *const DBM_VARIANT_NAMES[] = {"rrf-zero-bias", "rrf", "plain-no-lasso", "plain-2",
                                         "plain"};

// clang-format off
#define SWEPT(condition) {(condition), DBM_SWEEP}
#define SETTLED(condition) {(condition), DBM_SETTLED}

/* What both studies say about initial biases. */
#define BIAS_CLAIMS                                                                                \
    {"Biases of −4 give sparser codes than biases of 0", "yes",                                    \
     DBM_ACTIVITY, DBM_BELOW, SWEPT(CLEAN_RRF), SWEPT(ZERO_BIAS_CLEAN)},                           \
    {"With biases of −4, fewer units are on for a blank image than for an object", "yes",          \
     DBM_ACTIVITY, DBM_BELOW, SWEPT(BLANK_RRF), SWEPT(CLEAN_RRF)},                                 \
    {"With biases of 0, fewer units are on for an object than for a blank image", "yes",           \
     DBM_ACTIVITY, DBM_BELOW, SWEPT(ZERO_BIAS_CLEAN), SWEPT(ZERO_BIAS_BLANK)},                     \
    {"Suppression needs sparse codes: with biases of 0 it barely helps", "argued",                 \
     DBM_CLASS_ERROR, DBM_BARELY_BELOW, SETTLED(ZERO_BIAS_SUPPRESSED), SETTLED(ZERO_BIAS_CROWDED)}

static const dbm_claim SHAPES_CLAIMS[] = {
    {"The sweep is enough for single shapes: plain model", "reasonable",
     DBM_CLASS_ERROR, DBM_AT_MOST, SWEPT(CLEAN_PLAIN), .bound = 0.1},
    {"The sweep is enough for single shapes: RRF model", "reasonable",
     DBM_CLASS_ERROR, DBM_AT_MOST, SWEPT(CLEAN_RRF), .bound = 0.1},
    {"Recurrence selects one of three shapes: plain model, 50 cycles against the sweep",
     "22% against about 50%",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(MULTI_PLAIN), SWEPT(MULTI_PLAIN)},
    {"The same for the RRF model", "yes",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(MULTI_RRF), SWEPT(MULTI_RRF)},
    {"Recurrence also improves the RRF model's reconstruction of that shape", "yes",
     DBM_RECONSTRUCTION_ERROR, DBM_BELOW, SETTLED(MULTI_RRF), SWEPT(MULTI_RRF)},
    {"The plain model reaches the paper's error on multi-shapes", "22%",
     DBM_CLASS_ERROR, DBM_AT_MOST, SETTLED(MULTI_PLAIN), .bound = 0.22},
    {"There the plain model beats the RRF model", "somewhat",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(MULTI_PLAIN), SETTLED(MULTI_RRF)},
    {"Suppression helps the RRF model on multi-shapes", "yes",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(MULTI_SUPPRESSED), SETTLED(MULTI_RRF)},
    {"With suppression it reaches the paper's error", "15%",
     DBM_CLASS_ERROR, DBM_AT_MOST, SETTLED(MULTI_SUPPRESSED), .bound = 0.15},
    {"A spotlight selects a chosen shape, with the paper's error", "18%",
     DBM_CLASS_ERROR, DBM_AT_MOST, SETTLED(MULTI_SPOTLIT), .bound = 0.18},
    {"Three layers beat two with as many units", "22% against 43%",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(MULTI_PLAIN), SETTLED(MULTI_PLAIN_2)},
    {"The top layer is closer to one object than layer 1 is", "one example",
     DBM_RECONSTRUCTION_ERROR, DBM_BELOW, SETTLED(MULTI_RRF), SETTLED(FROM_LAYER_1)},
    {"Feedback biases layer 2 toward one object: 50 cycles against the sweep", "one example",
     DBM_RECONSTRUCTION_ERROR, DBM_BELOW, SETTLED(FROM_LAYER_2), SWEPT(FROM_LAYER_2)},
    {"Without the top layer, layer 2 barely moves toward one object", "yes",
     DBM_RECONSTRUCTION_ERROR, DBM_BARELY_BELOW, SETTLED(WITHOUT_TOP), SWEPT(WITHOUT_TOP)},
    {"In clutter, recurrence helps the RRF model: 50 cycles against the sweep", "greatly",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(CLUTTER_RRF), SWEPT(CLUTTER_RRF)},
    {"In clutter, recurrence barely helps the plain model", "fails completely",
     DBM_CLASS_ERROR, DBM_BARELY_BELOW, SETTLED(CLUTTER_PLAIN), SWEPT(CLUTTER_PLAIN)},
    {"The same for a plain model trained without L1 decay", "fails completely",
     DBM_CLASS_ERROR, DBM_BARELY_BELOW, SETTLED(NO_LASSO_CLUTTER), SWEPT(NO_LASSO_CLUTTER)},
    {"In clutter, the RRF model beats the plain one", "decidedly",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(CLUTTER_RRF), SETTLED(CLUTTER_PLAIN)},
    {"In clutter, suppression helps further", "yes",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(CLUTTER_SUPPRESSED), SETTLED(CLUTTER_RRF)},
    BIAS_CLAIMS,
    {0},
};

static const dbm_claim MNIST_CLAIMS[] = {
    {"The sweep is enough for clean digits: plain model", "reasonable",
     DBM_CLASS_ERROR, DBM_AT_MOST, SWEPT(CLEAN_PLAIN), .bound = 0.1},
    {"The sweep is enough for clean digits: RRF model", "reasonable",
     DBM_CLASS_ERROR, DBM_AT_MOST, SWEPT(CLEAN_RRF), .bound = 0.1},
    {"In clutter, recurrence alone barely helps the plain model: 50 cycles against the sweep", "yes",
     DBM_CLASS_ERROR, DBM_BARELY_BELOW, SETTLED(CLUTTER_PLAIN), SWEPT(CLUTTER_PLAIN)},
    {"The same for the RRF model", "yes",
     DBM_CLASS_ERROR, DBM_BARELY_BELOW, SETTLED(CLUTTER_RRF), SWEPT(CLUTTER_RRF)},
    {"With suppression, 50 cycles beat the sweep", "markedly",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(CLUTTER_SUPPRESSED), SWEPT(CLUTTER_SUPPRESSED)},
    {"Suppression beats recurrence alone", "yes",
     DBM_CLASS_ERROR, DBM_BELOW, SETTLED(CLUTTER_SUPPRESSED), SETTLED(CLUTTER_RRF)},
    {"It also improves the reconstruction", "yes",
     DBM_RECONSTRUCTION_ERROR, DBM_BELOW, SETTLED(CLUTTER_SUPPRESSED), SETTLED(CLUTTER_RRF)},
    BIAS_CLAIMS,
    {0},
};

/* The conditions of both studies. `crowded` is the set on which initial biases are compared. */
#define SHARED_CONDITIONS(clean, cluttered, crowded)                                               \
    [CLEAN_PLAIN] = {(clean), DBM_PLAIN},                                                          \
    [CLEAN_RRF] = {(clean), DBM_RRF},                                                              \
    [CLUTTER_PLAIN] = {(cluttered), DBM_PLAIN},                                                    \
    [CLUTTER_RRF] = {(cluttered), DBM_RRF},                                                        \
    [CLUTTER_SUPPRESSED] = {(cluttered), DBM_RRF, DBM_SUPPRESSION},                                \
    [BLANK_RRF] = {(clean), DBM_RRF, .blank = true},                                               \
    [ZERO_BIAS_BLANK] = {(clean), DBM_ZERO_BIAS, .blank = true},                                   \
    [ZERO_BIAS_CLEAN] = {(clean), DBM_ZERO_BIAS},                                                  \
    [ZERO_BIAS_CROWDED] = {(crowded), DBM_ZERO_BIAS},                                              \
    [ZERO_BIAS_SUPPRESSED] = {(crowded), DBM_ZERO_BIAS, DBM_SUPPRESSION}

const dbm_design DBM_DESIGNS[] = {
    [HEED_DBM_SHAPES] = {
        "Object-based attention in a Deep Boltzmann Machine: shapes",
        "The shapes' outlines are those of Klaus Greff's Binding, which credits David Reichert.",
        {"shapes", "multi-shapes", "shapes-clutter"}, .set_count = 3, .chance = 2.0 / 3,
        .conditions = {
            SHARED_CONDITIONS("shapes", "shapes-clutter", "multi-shapes"),
            [MULTI_PLAIN] = {"multi-shapes", DBM_PLAIN},
            [MULTI_PLAIN_2] = {"multi-shapes", DBM_PLAIN_2},
            [MULTI_RRF] = {"multi-shapes", DBM_RRF},
            [MULTI_SUPPRESSED] = {"multi-shapes", DBM_RRF, DBM_SUPPRESSION},
            [MULTI_SPOTLIT] = {"multi-shapes", DBM_RRF, DBM_SPOTLIGHT},
            [FROM_LAYER_1] = {"multi-shapes", DBM_RRF, .model = "rrf-from-layer-1", .level = 1},
            [FROM_LAYER_2] = {"multi-shapes", DBM_RRF, .model = "rrf-from-layer-2", .level = 2},
            [WITHOUT_TOP] = {"multi-shapes", DBM_RRF, .model = "rrf-without-top", .removed = 1},
            [NO_LASSO_MULTI] = {"multi-shapes", DBM_NO_LASSO},
            [NO_LASSO_CLUTTER] = {"shapes-clutter", DBM_NO_LASSO},
        },
        .claims = SHAPES_CLAIMS,
    },
    [HEED_DBM_MNIST] = {
        "Object-based attention in a Deep Boltzmann Machine: MNIST",
        "MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges (CC BY-SA 3.0).",
        {"mnist", "mnist-clutter"}, .set_count = 2, .chance = 0.9,
        .conditions = {SHARED_CONDITIONS("mnist", "mnist-clutter", "mnist-clutter")},
        .claims = MNIST_CLAIMS,
    },
};
// clang-format on
