/* Finding a model's file, and telling which network it holds. */
#include "models/backbone/weights.h"

#include "io/fs/checksum.h"

#include <heed/fetch.h>

#include <stdlib.h>
#include <string.h>

static const network_design *design_named(const char *model) {
    if (strcmp(model, "vgg16-keras") == 0)
        model = "vgg16";
    for (size_t i = 0; i < NETWORK_COUNT; i++)
        if (strcmp(model, NETWORKS[i].name) == 0)
            return &NETWORKS[i];
    return NULL;
}

bool weights_are_named(const char *model) {
    return design_named(model) != NULL;
}

static heed_status locate(arena *owner, const char *model, const heed_runtime *runtime,
                          weights_file *weights, heed_error *error) {
    if (weights_are_named(model)) {
        heed_path fetched;
        TRY(heed_fetch(model, &fetched, runtime, error));
        weights->model = arena_printf(owner, "%s", model);
        weights->path = arena_printf(owner, "%s", fetched.text);
        return arena_check(owner, error);
    }
    char absolute[PATH_MAX];
    if (!realpath(model, absolute)) {
        error_write_errno(error, model, "open the model");
        return FAIL(error, HEED_BAD_INPUT,
                    "%s; --model takes " HEED_MODEL_NAMES " or a weights file", error->message);
    }
    weights->model = arena_printf(owner, "%s", absolute);
    weights->path = arena_printf(owner, "%s", model);
    return arena_check(owner, error);
}

static bool has_layer(const weights_file *weights, const char *name) {
    if (!weights->keras)
        return safetensors_has(&weights->safetensors, path_format("%s.weight", name).text);
    tensor kernel;
    heed_error ignored;
    return keras_get(NULL, weights->keras, name, KERAS_KERNEL, &kernel, &ignored) == HEED_OK;
}

/* A file with no telltale layer is taken for the last network. */
static const network_design *recognise(const weights_file *weights) {
    const network_design *design = NETWORKS;
    for (; design + 1 < NETWORKS + NETWORK_COUNT; design++)
        if (design->telltale[weights->naming] &&
            has_layer(weights, design->telltale[weights->naming]))
            break;
    return design;
}

static heed_status open_file(arena *owner, weights_file *weights, heed_error *error) {
    if (keras_fits(weights->path)) {
        weights->naming = KERAS;
        TRY(keras_open(owner, weights->path, &weights->keras, error));
    } else {
        TRY(safetensors_open(owner, weights->path, &weights->safetensors, error));
        weights->naming = has_layer(weights, "classifier.0") ? TORCHVISION : TIMM;
    }
    const network_design *design = recognise(weights);
    network_lay_out(design, &weights->table);
    TRY(weights_check_layers(weights, error));
    weights->input = (weights->keras ? keras_input : torch_input)(design->family->crop);
    /* All of timm's VGGs take the same input, but its ResNets differ. */
    const bool may_differ = design->family->residual && !weights_are_named(weights->model);
    return may_differ ? input_follow_config(weights->path, &weights->input, error) : HEED_OK;
}

heed_status weights_open_at(arena *owner, const char *model, const char *place,
                            const heed_runtime *runtime, weights_file *weights, heed_error *error) {
    *weights = (weights_file){0};
    TRY(locate(owner, model ? model : DEFAULT_MODEL, runtime, weights, error));
    TRY(open_file(owner, weights, error));
    return network_find_place(&weights->table, place, &weights->place, error);
}

heed_status weights_open(arena *owner, const char *model, const heed_runtime *runtime,
                         weights_file *weights, heed_error *error) {
    return weights_open_at(owner, model, NULL, runtime, weights, error);
}

heed_status weights_open_for(arena *owner, const feature_cache *cache, const char *model,
                             const heed_runtime *runtime, weights_file *weights,
                             heed_error *error) {
    checksum_text sum;
    TRY(weights_open(owner, model ? model : cache->origin.model, runtime, weights, error));
    TRY(checksum_file(weights->path, &sum, error));
    const feature_origin found = {weights->model, sum.text, cache->origin.resize,
                                  cache->origin.place};
    TRY(cache_check_origin(cache, found, weights->path, error));
    if (network_find_place(&weights->table, found.place, &weights->place, error) != HEED_OK)
        return FAIL(error, HEED_BAD_INPUT, "%s: %s", cache->path, error->message);
    if (!shapes_agree(cache->shape, weights->place.shape))
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: holds features of shape %s, which are not %s's at %s", cache->path,
                    shape_format(cache->shape).text, weights->table.design->title,
                    weights->place.name);
    return HEED_OK;
}

heed_status weights_find_place(const char *model, const char *place, network_place *found,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    weights_file weights;
    const network_design *design = design_named(model ? model : DEFAULT_MODEL);
    if (design)
        network_lay_out(design, &weights.table);
    else
        TRY(weights_open(&scratch, model, &(heed_runtime){0}, &weights, error));
    return network_find_place(&weights.table, place, found, error);
}
