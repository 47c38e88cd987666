#include "engine/convolution.h"

#include "engine/dense.h"
#include "engine/jobs.h"
#include "engine/numbers.h"

#include <string.h>

enum { DIRECT_DEPTH = 32, DIRECT_RUN = 12, MAX_TILE_COLUMNS = 32 };

static bool is_direct(convolution_shape shape) {
    return shape.inputs * FILTER_TAPS <= DIRECT_DEPTH;
}

convolution convolution_create(arena *owner, const kernel_set *kernels, convolution_shape shape) {
    const size_t rows = is_direct(shape) ? DIRECT_DEPTH : shape.inputs;
    const size_t columns = is_direct(shape) ? shape.outputs : PATCH_POINTS * shape.outputs;
    return (convolution){.shape = shape,
                         .weights = panels_create(owner, rows, columns, kernels->tile_columns),
                         .bias = ARENA_NEW(owner, float, shape.outputs)};
}

size_t convolution_output_size(convolution_shape shape) {
    return shape.side * shape.side * shape.outputs / (shape.pooled ? 4 : 1);
}

/* Weights */

static float finite_point(size_t index) {
    return index % 2 ? -WINOGRAD_POINTS[index / 2] : WINOGRAD_POINTS[index / 2];
}

/* G evaluates a filter at each point, over the Lagrange denominator that Bᵀ leaves out. */
static void filter_transform(float transform[PATCH_SIDE][FILTER_SIDE]) {
    for (size_t index = 0; index < PATCH_SIDE - 1; index++) {
        const double point = finite_point(index);
        double denominator = 1;
        for (size_t other = 0; other < PATCH_SIDE - 1; other++)
            denominator *= other == index ? 1 : point - finite_point(other);
        transform[index][0] = (float)(1 / denominator);
        transform[index][1] = (float)(point / denominator);
        transform[index][2] = (float)(point * point / denominator);
    }
    memcpy(transform[PATCH_SIDE - 1], (float[]){0, 0, 1}, sizeof transform[0]);
}

/* out (count) = factors (3) × rows (3, count). */
static void mix_rows(const float factors[FILTER_SIDE], float rows[FILTER_SIDE][MAX_TILE_COLUMNS],
                     size_t count, float *restrict out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = factors[0] * rows[0][i] + factors[1] * rows[1][i] + factors[2] * rows[2][i];
}

/* G g Gᵀ for one input and one panel's outputs. */
static void load_filters(convolution *layer, const filter_bank *filters, size_t input, size_t first,
                         float transform[PATCH_SIDE][FILTER_SIDE]) {
    const size_t width = layer->weights.width;
    const unaligned_float *source = filters->weights + input * filters->input_stride;
    float *out = panels_at(&layer->weights, input, first);
    float taps[FILTER_SIDE][FILTER_SIDE][MAX_TILE_COLUMNS]; /* (x, y, output) */
    for (size_t i = 0; i < width; i++)
        for (size_t tap = 0; tap < FILTER_TAPS; tap++)
            taps[tap % FILTER_SIDE][tap / FILTER_SIDE][i] =
                source[(first + i) * filters->output_stride + tap * filters->tap_stride];

    for (size_t y = 0; y < PATCH_SIDE; y++) {
        float down[FILTER_SIDE][MAX_TILE_COLUMNS]; /* (x, output) */
        for (size_t x = 0; x < FILTER_SIDE; x++)
            mix_rows(transform[y], taps[x], width, down[x]);
        for (size_t x = 0; x < PATCH_SIDE; x++, out += layer->shape.inputs * layer->shape.outputs)
            mix_rows(transform[x], down, width, out);
    }
}

static void load_winograd(convolution *layer, const filter_bank *filters) {
    float transform[PATCH_SIDE][FILTER_SIDE];
    filter_transform(transform);
    PARALLEL_FOR
    for (size_t first = 0; first < layer->shape.outputs; first += layer->weights.width)
        for (size_t input = 0; input < layer->shape.inputs; input++)
            load_filters(layer, filters, input, first, transform);
}

static void load_direct(convolution *layer, const filter_bank *filters) {
    const size_t inputs = layer->shape.inputs;
    for (size_t row = 0; row < FILTER_TAPS * inputs; row++) {
        const unaligned_float *source = filters->weights + row / inputs * filters->tap_stride +
                                        row % inputs * filters->input_stride;
        for (size_t output = 0; output < layer->shape.outputs; output++)
            *panels_at(&layer->weights, row, output) = source[output * filters->output_stride];
    }
}

void convolution_load(convolution *layer, const filter_bank *filters) {
    memcpy(layer->bias, filters->bias, layer->shape.outputs * sizeof(float));
    if (is_direct(layer->shape))
        load_direct(layer, filters);
    else
        load_winograd(layer, filters);
}

/* Direct layers: a row of pixels at a time, as a product with their neighbourhoods */

/* Fills neighbourhoods (side, DIRECT_DEPTH) for row y. Each takes three runs of DIRECT_RUN floats,
 * of which the first 3 · inputs count; the rest is overwritten, or meets weights of zero. */
static void gather_neighbourhoods(convolution_shape shape, const float *image, size_t y,
                                  float *line, float *neighbourhoods) {
    const size_t span = FILTER_SIDE * shape.inputs, row_size = shape.side * shape.inputs;
    for (size_t dy = 0; dy < FILTER_SIDE; dy++) {
        memset(line, 0, (row_size + 2 * LINE_FLOATS) * sizeof(float));
        if (y + dy - 1 < shape.side) /* above the image wraps round to a large number */
            memcpy(line + shape.inputs, image + (y + dy - 1) * row_size, row_size * sizeof(float));
        for (size_t x = 0; x < shape.side; x++)
            memcpy(neighbourhoods + x * DIRECT_DEPTH + dy * span, line + x * shape.inputs,
                   DIRECT_RUN * sizeof(float));
    }
}

static void run_direct(const kernel_set *kernels, const convolution *layer, const float *in,
                       size_t images, float *out, float *scratch) {
    const convolution_shape shape = layer->shape;
    const size_t padded = round_up(shape.side, kernels->tile_rows);
    const dense_rows neighbourhoods = {scratch, shape.side, DIRECT_DEPTH};
    memset(scratch, 0, padded * DIRECT_DEPTH * sizeof(float));
    const dense_rows sums = {scratch + padded * DIRECT_DEPTH, shape.side, shape.outputs};
    for (size_t image = 0; image < images; image++, in += shape.side * shape.side * shape.inputs)
        for (size_t y = 0; y < shape.side; y++, out += shape.side * shape.outputs) {
            gather_neighbourhoods(shape, in, y, sums.data, neighbourhoods.data);
            dense_multiply(kernels, neighbourhoods, &layer->weights, sums,
                           sums.data + padded * shape.outputs);
            kernels->vector->bias_relu(sums.data, shape.side, shape.outputs, layer->bias, out);
        }
}

/* Winograd layers: a block of tiles at a time is transformed, multiplied in place, and
 * transformed back. Blocks run across images, so that small maps share a pass over the weights */

/* A block is (tiles, 81, channels), with room for the inputs or the outputs. */
typedef struct {
    size_t tiles; /* at most; a multiple of every microkernel's tile_rows */
    size_t tile_stride, point_stride, size;
} block_layout;

/* Narrow layers keep their block near the L2 cache. Wide ones have weights that come from memory,
 * and need more tiles to pay for the trip. */
static block_layout block_layout_of(convolution_shape shape) {
    const size_t channels = max_size(shape.inputs, shape.outputs);
    const size_t tiles = channels <= 64 ? 24 : channels <= 128 ? 48 : 96;
    const size_t tile_stride = PATCH_POINTS * channels + LINE_FLOATS; /* odd: spreads cache sets */
    return (block_layout){tiles, tile_stride, channels, tiles * tile_stride};
}

/* Tiles are numbered by image, then in reading order. */
static size_t locate_tile(convolution_shape shape, size_t tile, size_t *top, size_t *left) {
    const size_t across = shape.side / TILE_SIDE;
    *left = tile % across * TILE_SIDE;
    *top = tile / across % across * TILE_SIDE;
    return tile / (across * across);
}

static void find_patch(convolution_shape shape, const float *in, const float *zeros, size_t tile,
                       const float *pixels[PATCH_POINTS]) {
    size_t top, left;
    const size_t image = locate_tile(shape, tile, &top, &left);
    for (size_t y = top - 1; y != top + PATCH_SIDE - 1; y++) /* −1 wraps, and so is outside */
        for (size_t x = left - 1; x != left + PATCH_SIDE - 1; x++)
            *pixels++ = y < shape.side && x < shape.side
                            ? in + ((image * shape.side + y) * shape.side + x) * shape.inputs
                            : zeros;
}

static void multiply_block(const kernel_set *kernels, const convolution *layer, block_layout layout,
                           size_t tiles, float *block, float *scratch) {
    panel_matrix weights = layer->weights;
    weights.columns = layer->shape.outputs;
    for (size_t point = 0; point < PATCH_POINTS; point++) {
        const dense_rows rows = {block + point * layout.point_stride, tiles, layout.tile_stride};
        weights.data = panels_at(&layer->weights, 0, point * weights.columns);
        dense_multiply(kernels, rows, &weights, rows, scratch);
    }
}

static void run_winograd(const kernel_set *kernels, const convolution *layer, const float *in,
                         size_t images, float *out, float *scratch) {
    const convolution_shape shape = layer->shape;
    const block_layout layout = block_layout_of(shape);
    const size_t total = images * (shape.side / TILE_SIDE) * (shape.side / TILE_SIDE);
    float *zeros = memset(scratch, 0, shape.inputs * sizeof(float));
    float *block = zeros + shape.inputs;

    for (size_t first = 0; first < total; first += layout.tiles) {
        const size_t tiles = min_size(layout.tiles, total - first);
        for (size_t tile = 0; tile < tiles; tile++) {
            const float *pixels[PATCH_POINTS];
            find_patch(shape, in, zeros, first + tile, pixels);
            kernels->vector->winograd_input(pixels, shape.inputs, block + tile * layout.tile_stride,
                                            layout.point_stride);
        }
        multiply_block(kernels, layer, layout, tiles, block, block + layout.size);
        for (size_t tile = 0; tile < tiles; tile++) {
            tile_target target = {.side = shape.side, .pooled = shape.pooled};
            const size_t image = locate_tile(shape, first + tile, &target.top, &target.left);
            target.image = out + image * convolution_output_size(shape);
            kernels->vector->winograd_output(block + tile * layout.tile_stride, layout.point_stride,
                                             layer->bias, shape.outputs, &target);
        }
    }
}

size_t convolution_scratch_size(const kernel_set *kernels, convolution_shape shape) {
    if (is_direct(shape))
        return round_up(shape.side, kernels->tile_rows) * (DIRECT_DEPTH + shape.outputs) +
               dense_scratch_size(kernels, shape.side, DIRECT_DEPTH);
    const block_layout layout = block_layout_of(shape);
    return shape.inputs + layout.size + dense_scratch_size(kernels, layout.tiles, shape.inputs);
}

void convolution_run(const kernel_set *kernels, const convolution *layer, const float *in,
                     size_t images, float *out, float *scratch) {
    if (is_direct(layer->shape))
        run_direct(kernels, layer, in, images, out, scratch);
    else
        run_winograd(kernels, layer, in, images, out, scratch);
}
