/* Finding a model's file, and opening it. */
#include "models/backbone/weights.h"

#include "io/fs/checksum.h"
#include "models/backbone/config.h"
#include "models/backbone/identify.h"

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

static heed_status open_file(arena *owner, weights_file *weights, heed_error *error) {
    SCOPED_ARENA(scratch);
    model_config config = {0};
    TRY(identify_format(owner, weights, error));
    if (!weights_are_named(weights->model))
        TRY(config_read(&scratch, weights->path, &config, error));
    TRY(identify_network(weights, error));
    const network_design *design = weights->table.design;
    if (config.design && config.design != design)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: holds %s, but %s is for %s; give each model a folder of its own",
                    weights->path, design->title, config.path.text, config.design->title);
    weights->input = (weights->keras ? keras_input : torch_input)(design->family->crop);
    return config_follow(&config, &weights->input, error);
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
