/* A layer's tensors: their shapes, their values, and folding batch normalisation into them. */
#include "models/backbone/weights.h"

#include <math.h>
#include <string.h>

/* A layer with a bias has the first two. */
enum { KERNEL, SHIFT, SCALE, MEAN, VARIANCE, PART_COUNT };

static const double NORM_EPSILON = 1e-5;

static size_t part_count(const layer_spec *spec) {
    return *spec->norm ? PART_COUNT : SHIFT + 1;
}

static file_path part_name(const weights_file *weights, const layer_spec *spec, size_t part) {
    static const char *const SUFFIXES[PART_COUNT] = {"weight", "bias", "weight", "running_mean",
                                                     "running_var"};
    const bool of_norm = *spec->norm && part != KERNEL;
    return path_format("%s.%s", of_norm ? spec->norm : spec->names[weights->naming],
                       SUFFIXES[part]);
}

/* Without `storage`, only the shapes are sure to be set. */
static heed_status get_parts(arena *storage, const weights_file *weights, const layer_spec *spec,
                             tensor parts[PART_COUNT], heed_error *error) {
    if (weights->keras) {
        const char *name = spec->names[weights->naming];
        TRY(keras_get(storage, weights->keras, name, KERAS_KERNEL, &parts[KERNEL], error));
        return keras_get(storage, weights->keras, name, KERAS_BIAS, &parts[SHIFT], error);
    }
    for (size_t part = 0; part < part_count(spec); part++)
        TRY(safetensors_read(storage, &weights->safetensors, part_name(weights, spec, part).text,
                             &parts[part], error));
    return HEED_OK;
}

/* Shapes */

static heed_status check_layer(const weights_file *weights, const layer_spec *spec,
                               heed_error *error) {
    tensor parts[PART_COUNT] = {0};
    TRY(get_parts(NULL, weights, spec, parts, error));
    const size_t side = spec->shape.filter_side, in = spec->shape.inputs, out = spec->shape.outputs;
    const array_shape full =
        weights->keras ? SHAPE(side, side, in, out) : SHAPE(out, in, side, side);
    const array_shape flat =
        weights->keras ? SHAPE(side * side * in, out) : SHAPE(out, side * side * in);
    if (!shapes_agree(parts[KERNEL].shape, full) && !shapes_agree(parts[KERNEL].shape, flat))
        return FAIL(error, HEED_BAD_INPUT, "%s: %s has shape %s, not %s", weights->path,
                    spec->names[weights->naming], shape_format(parts[KERNEL].shape).text,
                    shape_format(full).text);
    for (size_t part = SHIFT; part < part_count(spec); part++)
        if (!shapes_agree(parts[part].shape, SHAPE(out)))
            return FAIL(error, HEED_BAD_INPUT, "%s: %s has shape %s, not (%zu,)", weights->path,
                        part_name(weights, spec, part).text, shape_format(parts[part].shape).text,
                        out);
    return HEED_OK;
}

static bool is_within(const char *tensor_name, const char *module) {
    const size_t length = strlen(module);
    return strncmp(tensor_name, module, length) == 0 && tensor_name[length] == '.';
}

/* ResNet-34 holds every tensor of ResNet-18, and ResNet-101 of ResNet-50. */
static heed_status check_nothing_else(const weights_file *weights, heed_error *error) {
    const network_table *table = &weights->table;
    if (weights->keras && keras_tensor_count(weights->keras) != 2 * table->layer_count)
        return FAIL(error, HEED_BAD_INPUT, "%s: has more tensors than %s; " NETWORKS_RUN,
                    weights->path, table->design->title);
    const char *name;
    json_t *description;
    json_object_foreach (weights->safetensors.header, name, description) {
        bool known = json_object_get(description, "data_offsets") == NULL; /* the metadata */
        for (size_t layer = 0; layer < table->layer_count; layer++) {
            const layer_spec *spec = &table->layers[layer];
            known = known || is_within(name, spec->names[weights->naming]) ||
                    is_within(name, spec->norm);
        }
        if (!known)
            return FAIL(error, HEED_BAD_INPUT,
                        "%s: has a tensor %s, so it is not %s; " NETWORKS_RUN, weights->path, name,
                        table->design->title);
    }
    return HEED_OK;
}

heed_status weights_check_layers(const weights_file *weights, heed_error *error) {
    const network_design *design = weights->table.design;
    for (size_t layer = 0; layer < weights->table.layer_count; layer++)
        if (check_layer(weights, &weights->table.layers[layer], error) != HEED_OK)
            return FAIL(error, HEED_BAD_INPUT, "%s, so it is not a whole %s", error->message,
                        design->title);
    return check_nothing_else(weights, error);
}

/* Values */

/* Weight decay leaves dead filters with values that no sum can feel, but whose products are
 * denormal, which many CPUs multiply a hundred times slower. */
static float unless_negligible(double value) {
    return fabs(value) < 1e-20 ? 0 : (float)value;
}

static heed_status fold_norm(arena *owner, const layer_spec *spec, tensor parts[PART_COUNT],
                             heed_error *error) {
    const size_t fan_in = layer_fan_in(spec), outputs = spec->shape.outputs;
    float *kernel = arena_allocate(owner, outputs, fan_in * sizeof *kernel);
    float *bias = ARENA_NEW(owner, float, outputs);
    TRY(arena_check(owner, error));
    for (size_t output = 0; output < outputs; output++) {
        const double scale =
            parts[SCALE].data[output] / sqrt(parts[VARIANCE].data[output] + NORM_EPSILON);
        bias[output] =
            unless_negligible(parts[SHIFT].data[output] - scale * parts[MEAN].data[output]);
        for (size_t i = output * fan_in; i < (output + 1) * fan_in; i++)
            kernel[i] = unless_negligible(scale * parts[KERNEL].data[i]);
    }
    parts[KERNEL].data = kernel;
    parts[SHIFT].data = bias;
    return HEED_OK;
}

heed_status weights_view(arena *owner, const weights_file *weights, size_t layer,
                         filter_bank *filters, heed_error *error) {
    const layer_spec *spec = &weights->table.layers[layer];
    tensor parts[PART_COUNT] = {0};
    TRY(get_parts(owner, weights, spec, parts, error));
    if (*spec->norm)
        TRY(fold_norm(owner, spec, parts, error));
    const size_t taps = spec->shape.filter_side * spec->shape.filter_side;
    const size_t inputs = spec->shape.inputs, outputs = spec->shape.outputs;
    const unaligned_float *kernel = parts[KERNEL].data, *bias = parts[SHIFT].data;
    if (weights->keras) /* (taps, inputs, outputs) */
        *filters = (filter_bank){kernel, bias, 1, outputs, inputs * outputs};
    else /* (outputs, inputs, taps) */
        *filters = (filter_bank){kernel, bias, inputs * taps, taps, 1};
    return HEED_OK;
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
    const layer_spec *spec = &weights->table.layers[layer];
    TRY(weights_view(owner, weights, layer, filters, error));
    if (!all_finite(filters->weights, layer_fan_in(spec) * spec->shape.outputs, threads) ||
        !all_finite(filters->bias, spec->shape.outputs, threads))
        return FAIL(error, HEED_BAD_INPUT, "%s: %s%s%s holds a NaN or an infinity", weights->path,
                    spec->names[weights->naming], *spec->norm ? " with " : "", spec->norm);
    return HEED_OK;
}
