/* A Deep Boltzmann Machine's layout and parameters, as its file holds them. */
#ifndef HEED_MODELS_DBM_MODEL_MODEL_H
#define HEED_MODELS_DBM_MODEL_MODEL_H

#include "engine/ops/binary.h"

#include <heed/dbm.h>

enum {
    DBM_LEVELS = HEED_DBM_MAX_LAYERS + 1, /* the image, and the hidden layers */
    DBM_MAX_CLASSES = WORD_BITS,
    DBM_MAX_UNITS = BINARY_MAX_COLUMNS - DBM_MAX_CLASSES,
};

typedef struct {
    size_t height, width; /* a layer without fields is one row */
    size_t field;         /* the side of a unit's field in the layer below; 0 for all of it */
    float *weights;       /* (units, taps) */
    float *up_bias;       /* b, from the RBM below; NULL for the image */
    float *down_bias;     /* t, from the RBM above; NULL for the top layer */
} dbm_layer;

typedef struct {
    size_t depth, classes; /* hidden layers; labels, if any */
    dbm_layer layers[DBM_LEVELS];
    float *label_weights; /* (top layer's units, classes) */
    float *label_bias;
} dbm_model;

typedef struct {
    float y, x;
} dbm_point;

/* A row of the learning curve. */
typedef struct {
    float mismatch; /* the share of lower units that a step up and down changes, at the end */
    float activity; /* the share of upper units that an example turns on */
} dbm_epoch_summary;

static inline size_t dbm_units(const dbm_model *model, size_t level) {
    return model->layers[level].height * model->layers[level].width;
}

/* How many units of the layer below each unit sees. */
size_t dbm_taps(const dbm_model *model, size_t level);

/* A unit's field: `rows` runs of `length` units below, `stride` apart. */
typedef struct {
    size_t first, rows, length, stride;
} dbm_field;

dbm_field dbm_field_of(const dbm_model *model, size_t level, size_t unit);

/* The middle of the pixels that a unit sees, through any layers between. All must have fields. */
dbm_point dbm_field_centre(const dbm_model *model, size_t level, size_t unit);

/* Writes a layer's weights into dense (units, units below), which is zero. */
void dbm_expand_weights(const dbm_model *model, size_t level, float *dense);

/* "rrf" if the first layer has fields, else "plain"; with "-N" for a depth other than three. */
typedef struct {
    char text[32];
} dbm_name;

dbm_name dbm_model_name(const dbm_model *model);

/* Checks the layout, and makes a model whose parameters are zero. */
heed_status dbm_model_create(arena *owner, size_t height, size_t width,
                             const heed_dbm_layers *layers, size_t classes, dbm_model *model,
                             heed_error *error);

/* Sets the weights and the units' biases to where the recipe starts. */
void dbm_model_initialise(const dbm_model *model, const heed_dbm_recipe *recipe);

#endif
