#include "models/backbone/weights.h"

#include "io/checksum.h"
#include "io/fetch.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tensor kernel, bias;
} layer_tensors;

/* Without `storage`, only the shapes are sure to be set. */
static heed_status get_tensors(arena *storage, const weights_file *weights, size_t layer,
                               layer_tensors *found, heed_error *error) {
    const char *name = VGG16[layer].names[weights->naming];
    if (weights->keras) {
        TRY(keras_get(storage, weights->keras, name, KERAS_KERNEL, &found->kernel, error));
        return keras_get(storage, weights->keras, name, KERAS_BIAS, &found->bias, error);
    }
    TRY(safetensors_get(&weights->safetensors, path_format("%s.weight", name).text, &found->kernel,
                        error));
    return safetensors_get(&weights->safetensors, path_format("%s.bias", name).text, &found->bias,
                           error);
}

static heed_status check_layer(const weights_file *weights, size_t layer, heed_error *error) {
    layer_tensors found;
    TRY(get_tensors(NULL, weights, layer, &found, error));
    const layer_spec *spec = &VGG16[layer];
    const size_t side = spec->filter_side, in = spec->shape.inputs, out = spec->shape.outputs;
    const array_shape full =
        weights->keras ? SHAPE(side, side, in, out) : SHAPE(out, in, side, side);
    const array_shape flat =
        weights->keras ? SHAPE(side * side * in, out) : SHAPE(out, side * side * in);
    if (!shapes_agree(found.kernel.shape, full) && !shapes_agree(found.kernel.shape, flat))
        return FAIL(error, HEED_BAD_INPUT, "%s: %s has shape %s, not %s", weights->path,
                    spec->names[weights->naming], shape_format(found.kernel.shape).text,
                    shape_format(full).text);
    if (!shapes_agree(found.bias.shape, SHAPE(out)))
        return FAIL(error, HEED_BAD_INPUT, "%s: the bias of %s has shape %s, not (%zu,)",
                    weights->path, spec->names[weights->naming],
                    shape_format(found.bias.shape).text, out);
    return HEED_OK;
}

static heed_status locate(arena *owner, const char *model, const heed_runtime *runtime,
                          weights_file *weights, heed_error *error) {
    if (strcmp(model, "vgg16") == 0 || strcmp(model, "vgg16-keras") == 0) {
        heed_path fetched;
        TRY(heed_fetch(model, &fetched, runtime, error));
        weights->model = arena_printf(owner, "%s", model);
        weights->path = arena_printf(owner, "%s", fetched.text);
        return arena_check(owner, error);
    }
    char absolute[PATH_MAX];
    if (!realpath(model, absolute)) {
        error_write_errno(error, model, "open the model");
        return FAIL(error, HEED_BAD_INPUT, "%s; --model takes vgg16, vgg16-keras or a weights file",
                    error->message);
    }
    weights->model = arena_printf(owner, "%s", absolute);
    weights->path = arena_printf(owner, "%s", model);
    return arena_check(owner, error);
}

heed_status weights_open(arena *owner, const char *model, const heed_runtime *runtime,
                         weights_file *weights, heed_error *error) {
    *weights = (weights_file){.naming = KERAS};
    TRY(locate(owner, model ? model : DEFAULT_MODEL, runtime, weights, error));
    if (keras_fits(weights->path)) {
        TRY(keras_open(owner, weights->path, &weights->keras, error));
    } else {
        TRY(safetensors_open(owner, weights->path, &weights->safetensors, error));
        const bool classic = safetensors_has(&weights->safetensors, "classifier.0.weight");
        weights->naming = classic ? TORCHVISION : TIMM;
    }
    for (size_t layer = 0; layer < LAYER_COUNT; layer++)
        if (check_layer(weights, layer, error) != HEED_OK)
            return FAIL(error, HEED_BAD_INPUT, "%s, so it is not a whole VGG16", error->message);
    return HEED_OK;
}

heed_status weights_open_for(arena *owner, const feature_cache *cache, const char *model,
                             const heed_runtime *runtime, weights_file *weights,
                             heed_error *error) {
    if (!shapes_agree(cache->shape, FEATURE_SHAPE))
        return FAIL(error, HEED_BAD_INPUT, "%s: holds features of shape %s, which are not VGG16's",
                    cache->path, shape_format(cache->shape).text);
    checksum_text sum;
    TRY(weights_open(owner, model ? model : cache->origin.model, runtime, weights, error));
    TRY(checksum_file(weights->path, &sum, error));
    const feature_origin found = {weights->model, sum.text, cache->origin.resize};
    return cache_check_origin(cache, found, weights->path, error);
}

heed_status weights_find_place(const char *model, const char *place, network_place *found,
                               heed_error *error) {
    *found = (network_place){"pool5", true, FEATURE_SHAPE};
    if (place && strcmp(place, found->name) != 0)
        return FAIL(error, HEED_BAD_ARGUMENT, "%s has no place '%s'; it has pool5",
                    model ? model : DEFAULT_MODEL, place);
    return HEED_OK;
}

heed_status weights_view(arena *owner, const weights_file *weights, size_t layer,
                         filter_bank *filters, heed_error *error) {
    const layer_spec *spec = &VGG16[layer];
    layer_tensors found;
    TRY(get_tensors(owner, weights, layer, &found, error));
    const size_t taps = spec->filter_side * spec->filter_side;
    const size_t inputs = spec->shape.inputs, outputs = spec->shape.outputs;
    if (weights->keras) /* (taps, inputs, outputs) */
        *filters = (filter_bank){found.kernel.data, found.bias.data, 1, outputs, inputs * outputs};
    else /* (outputs, inputs, taps) */
        *filters = (filter_bank){found.kernel.data, found.bias.data, inputs * taps, taps, 1};
    return HEED_OK;
}

heed_status weights_refuse(const weights_file *weights, size_t layer, heed_error *error) {
    return FAIL(error, HEED_BAD_INPUT, "%s: %s holds a NaN or an infinity", weights->path,
                VGG16[layer].names[weights->naming]);
}

static bool all_finite(const unaligned_float *values, size_t count, int threads) {
    float sum = 0; /* stays zero unless something is infinite or NaN */
#pragma omp parallel for simd num_threads(threads) reduction(+ : sum) simdlen(32)
    for (size_t i = 0; i < count; i++)
        sum += values[i] * 0;
    return sum == 0;
}

heed_status weights_read(arena *owner, const weights_file *weights, size_t layer, int threads,
                         filter_bank *filters, heed_error *error) {
    const size_t outputs = VGG16[layer].shape.outputs;
    TRY(weights_view(owner, weights, layer, filters, error));
    if (!all_finite(filters->weights, layer_fan_in(layer) * outputs, threads) ||
        !all_finite(filters->bias, outputs, threads))
        return weights_refuse(weights, layer, error);
    return HEED_OK;
}
