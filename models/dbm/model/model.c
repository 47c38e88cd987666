#include "models/dbm/model/model.h"

#include "engine/core/random.h"

#include <stdio.h>
#include <string.h>

size_t dbm_taps(const dbm_model *model, size_t level) {
    const size_t field = model->layers[level].field;
    return field ? field * field : dbm_units(model, level - 1);
}

/* Spaces `count` origins evenly over 0 … slack, to the nearest unit. */
static size_t field_origin(size_t index, size_t count, size_t slack) {
    return count == 1 ? slack / 2 : (2 * index * slack + count - 1) / (2 * (count - 1));
}

dbm_field dbm_field_of(const dbm_model *model, size_t level, size_t unit) {
    const dbm_layer *layer = &model->layers[level], *below = layer - 1;
    if (!layer->field)
        return (dbm_field){.rows = 1, .length = dbm_units(model, level - 1)};
    const size_t top =
        field_origin(unit / layer->width, layer->height, below->height - layer->field);
    const size_t left =
        field_origin(unit % layer->width, layer->width, below->width - layer->field);
    return (dbm_field){top * below->width + left, layer->field, layer->field, below->width};
}

dbm_point dbm_field_centre(const dbm_model *model, size_t level, size_t unit) {
    size_t first = unit, last = unit; /* opposite corners */
    for (; level > 0; level--) {
        const dbm_field field = dbm_field_of(model, level, last);
        first = dbm_field_of(model, level, first).first;
        last = field.first + (field.rows - 1) * field.stride + field.length - 1;
    }
    const size_t width = model->layers[0].width;
    const size_t rows = first / width + last / width, columns = first % width + last % width;
    return (dbm_point){(float)rows / 2, (float)columns / 2};
}

void dbm_expand_weights(const dbm_model *model, size_t level, float *dense) {
    const float *weights = model->layers[level].weights;
    for (size_t unit = 0; unit < dbm_units(model, level); unit++) {
        const dbm_field field = dbm_field_of(model, level, unit);
        float *inputs = dense + unit * dbm_units(model, level - 1) + field.first;
        for (size_t row = 0; row < field.rows; row++, weights += field.length)
            memcpy(inputs + row * field.stride, weights, field.length * sizeof *weights);
    }
}

dbm_name dbm_model_name(const dbm_model *model) {
    dbm_name name;
    snprintf(name.text, sizeof name.text, model->depth == 3 ? "%s" : "%s-%zu",
             model->layers[1].field ? "rrf" : "plain", model->depth);
    return name;
}

static heed_status check_layer(const dbm_model *model, size_t level, heed_error *error) {
    const dbm_layer *layer = &model->layers[level];
    if (layer->height > DBM_MAX_UNITS || layer->width > DBM_MAX_UNITS ||
        dbm_units(model, level) == 0 || dbm_units(model, level) > DBM_MAX_UNITS)
        return FAIL(error, HEED_BAD_ARGUMENT, "layer %zu has %zu×%zu units; it needs 1 to %d",
                    level, layer->height, layer->width, DBM_MAX_UNITS);
    if (layer->field && layer->field > min_size(layer[-1].height, layer[-1].width))
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "the field of layer %zu, %zu×%zu, does not fit in the %zu×%zu units below it",
                    level, layer->field, layer->field, layer[-1].height, layer[-1].width);
    return HEED_OK;
}

static void allocate_parameters(arena *owner, dbm_model *model) {
    for (size_t level = 1; level <= model->depth; level++) {
        dbm_layer *layer = &model->layers[level];
        layer->weights = ARENA_NEW(owner, float, dbm_units(model, level) * dbm_taps(model, level));
        layer->up_bias = ARENA_NEW(owner, float, dbm_units(model, level));
        layer[-1].down_bias = ARENA_NEW(owner, float, dbm_units(model, level - 1));
    }
    model->label_weights = ARENA_NEW(owner, float, dbm_units(model, model->depth) * model->classes);
    model->label_bias = ARENA_NEW(owner, float, model->classes);
}

heed_status dbm_model_create(arena *owner, size_t height, size_t width,
                             const heed_dbm_layers *layers, size_t classes, dbm_model *model,
                             heed_error *error) {
    if (layers->depth < 1 || layers->depth > HEED_DBM_MAX_LAYERS)
        return FAIL(error, HEED_BAD_ARGUMENT, "a model has 1 to %d hidden layers",
                    HEED_DBM_MAX_LAYERS);
    if (classes > DBM_MAX_CLASSES)
        return FAIL(error, HEED_BAD_ARGUMENT, "a model has at most %d classes", DBM_MAX_CLASSES);
    *model = (dbm_model){.depth = layers->depth, .classes = classes, .layers = {{height, width}}};
    for (size_t i = 0; i < layers->depth; i++)
        model->layers[i + 1] = (dbm_layer){layers->fields[i] ? layers->sizes[i] : 1,
                                           layers->sizes[i], layers->fields[i]};
    for (size_t level = 0; level <= model->depth; level++)
        TRY(check_layer(model, level, error));
    allocate_parameters(owner, model);
    return arena_check(owner, error);
}

static void fill(float *values, size_t count, float value) {
    for (size_t i = 0; i < count; i++)
        values[i] = value;
}

static void randomise(float *weights, size_t count, const heed_dbm_recipe *recipe, size_t level) {
    random_stream stream = random_open(recipe->seed, "dbm weights", level);
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)random_between(&stream, -recipe->spread, recipe->spread);
}

void dbm_model_initialise(const dbm_model *model, const heed_dbm_recipe *recipe) {
    const float bias = (float)recipe->initial_bias;
    for (size_t level = 1; level <= model->depth; level++) {
        const dbm_layer *layer = &model->layers[level];
        randomise(layer->weights, dbm_units(model, level) * dbm_taps(model, level), recipe, level);
        fill(layer->up_bias, dbm_units(model, level), bias);
        fill(layer[-1].down_bias, dbm_units(model, level - 1), bias);
    }
    randomise(model->label_weights, dbm_units(model, model->depth) * model->classes, recipe,
              model->depth + 1);
}
