#include "engine/convolution.h"

#include "engine/numbers.h"
#include "engine/winograd.h"

#include <string.h>

enum { MAX_DIRECT_INPUTS = 3, MAX_DIRECT_DEPTH = FILTER_TAPS * MAX_DIRECT_INPUTS };

static bool is_direct(convolution_shape shape) {
    return shape.inputs <= MAX_DIRECT_INPUTS;
}

convolution convolution_create(arena *owner, const kernel_set *kernels, convolution_shape shape) {
    return (convolution){.shape = shape,
                         .weights = is_direct(shape)
                                        ? panels_create(owner, FILTER_TAPS * shape.inputs,
                                                        shape.outputs, kernels->tile_columns)
                                        : winograd_weights(owner, kernels, shape),
                         .bias = ARENA_NEW(owner, float, shape.outputs)};
}

size_t convolution_output_size(convolution_shape shape) {
    return shape.side * shape.side * shape.outputs / (shape.pooled ? 4 : 1);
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
        winograd_load(layer, filters);
}

/* Direct layers: a few pixels of a row at a time, as a product with their neighbourhoods. With a
 * plane for each channel, every row of the microkernel's panel is a run of one plane */

/* Planes have a border of zeros, and room for a run that starts at the last pixel. */
static size_t plane_width(convolution_shape shape) {
    return round_up(shape.side + FILTER_SIDE + MAX_TILE_ROWS, LINE_FLOATS);
}

static size_t planes_size(convolution_shape shape) {
    return (shape.side + FILTER_SIDE - 1) * shape.inputs * plane_width(shape);
}

/* image (side, side, inputs) → planes (side + 2, inputs, plane_width), within the border. */
static void split_channels(convolution_shape shape, const float *image, float *planes) {
    for (size_t y = 1; y <= shape.side; y++, image += shape.side * shape.inputs)
        for (size_t input = 0; input < shape.inputs; input++) {
            float *row = planes + (y * shape.inputs + input) * plane_width(shape) + 1;
            for (size_t x = 0; x < shape.side; x++)
                row[x] = image[x * shape.inputs + input];
        }
}

/* Fills panel (taps · inputs, pixels). Each run spills into the next, which overwrites that. */
static void gather_runs(convolution_shape shape, const float *corner, size_t pixels, float *panel) {
    const size_t width = plane_width(shape);
    for (size_t y = 0; y < FILTER_SIDE; y++, corner += shape.inputs * width)
        for (size_t x = 0; x < FILTER_SIDE; x++)
            for (size_t input = 0; input < shape.inputs; input++, panel += pixels)
                memcpy(panel, corner + input * width + x, MAX_TILE_ROWS * sizeof(float));
}

typedef struct {
    const kernel_set *kernels;
    const convolution *layer;
    float *planes, *sums; /* the sums are (tile_rows, outputs) */
    float *out;           /* (rows_kept, side, outputs) */
    size_t rows_kept, rows_made;
} row_maker;

static size_t direct_scratch_size(const kernel_set *kernels, convolution_shape shape) {
    return planes_size(shape) + kernels->tile_rows * shape.outputs;
}

static row_maker start_rows(const kernel_set *kernels, const convolution *layer, const float *image,
                            float *out, size_t rows_kept, float *scratch) {
    const size_t size = planes_size(layer->shape);
    split_channels(layer->shape, image, memset(scratch, 0, size * sizeof(float)));
    return (row_maker){kernels, layer, scratch, scratch + size, out, rows_kept};
}

static void make_row(const row_maker *maker, size_t y) {
    const convolution *layer = maker->layer;
    const convolution_shape shape = layer->shape;
    const size_t step = maker->kernels->tile_rows;
    float *out = maker->out + y % maker->rows_kept * shape.side * shape.outputs;
    for (size_t x = 0; x < shape.side; x += step) {
        _Alignas(CACHE_LINE) float panel[MAX_DIRECT_DEPTH * MAX_TILE_ROWS + PANEL_SLACK];
        gather_runs(shape, maker->planes + y * shape.inputs * plane_width(shape) + x, step, panel);
        for (size_t first = 0; first < shape.outputs; first += layer->weights.width)
            multiply_tile(maker->kernels, layer->weights.rows, panel,
                          panels_at(&layer->weights, 0, first), maker->sums + first, shape.outputs);
        maker->kernels->vector->bias_relu(maker->sums, min_size(step, shape.side - x),
                                          shape.outputs, layer->bias, out + x * shape.outputs);
    }
}

static void make_rows(void *state, size_t end) {
    row_maker *maker = state;
    for (; maker->rows_made < end; maker->rows_made++)
        make_row(maker, maker->rows_made);
}

/* Running */

size_t convolution_scratch_size(const kernel_set *kernels, convolution_shape shape) {
    return is_direct(shape) ? direct_scratch_size(kernels, shape)
                            : winograd_scratch_size(kernels, shape);
}

void convolution_run(const kernel_set *kernels, const convolution *layer, const float *in,
                     size_t images, float *out, float *scratch) {
    const convolution_shape shape = layer->shape;
    if (!is_direct(shape)) {
        winograd_run(kernels, layer, &(input_rows){in, images * shape.side}, images, out, scratch);
        return;
    }
    for (size_t image = 0; image < images; image++) {
        row_maker maker =
            start_rows(kernels, layer, in + image * shape.side * shape.side * shape.inputs,
                       out + image * convolution_output_size(shape), shape.side, scratch);
        make_rows(&maker, shape.side);
    }
}

static size_t ring_size(const kernel_set *kernels, convolution_shape shape) {
    return winograd_ring_rows(kernels, shape) * shape.side * shape.inputs;
}

size_t convolution_pair_scratch_size(const kernel_set *kernels, convolution_shape first,
                                     convolution_shape second) {
    return ring_size(kernels, second) + direct_scratch_size(kernels, first) +
           winograd_scratch_size(kernels, second);
}

void convolution_run_pair(const kernel_set *kernels, const convolution *first,
                          const convolution *second, const float *image, float *out,
                          float *scratch) {
    const size_t rows = winograd_ring_rows(kernels, second->shape);
    float *ring = scratch, *rest = ring + ring_size(kernels, second->shape);
    row_maker maker = start_rows(kernels, first, image, ring, rows, rest);
    winograd_run(kernels, second, &(input_rows){ring, rows, make_rows, &maker}, 1, out,
                 rest + direct_scratch_size(kernels, first->shape));
}
