#include "engine/ops/winograd.h"

#include "engine/core/numbers.h"
#include "engine/ops/prefetch.h"
#include "engine/sched/jobs.h"

#include <string.h>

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

panel_matrix winograd_weights(arena *owner, const kernel_set *kernels, convolution_shape shape) {
    return panels_create(owner, shape.inputs, (size_t)PATCH_SIDE * FILTER_SIDE * shape.outputs,
                         kernels->tile_columns);
}

/* The three panels for point y and the outputs from `first` on. */
static float *taps_at(const convolution *layer, size_t y, size_t first) {
    return layer->weights.data +
           FILTER_SIDE * (y * layer->shape.outputs + first) * layer->shape.inputs;
}

/* G g for one input and one panel's outputs. */
static void load_filters(convolution *layer, const filter_bank *filters, size_t input, size_t first,
                         float transform[PATCH_SIDE][FILTER_SIDE]) {
    const size_t width = layer->weights.width;
    const unaligned_float *source = filters->weights + input * filters->input_stride;
    float taps[FILTER_SIDE][FILTER_SIDE][MAX_TILE_COLUMNS]; /* (x, y, output) */
    for (size_t i = 0; i < width; i++)
        for (size_t tap = 0; tap < FILTER_TAPS; tap++) {
            const size_t from = layer->shape.reversed ? FILTER_TAPS - 1 - tap : tap;
            taps[tap % FILTER_SIDE][tap / FILTER_SIDE][i] =
                source[(first + i) * filters->output_stride + from * filters->tap_stride];
        }

    for (size_t y = 0; y < PATCH_SIDE; y++)
        for (size_t x = 0; x < FILTER_SIDE; x++) {
            float *out = taps_at(layer, y, first) + (x * layer->shape.inputs + input) * width;
            const float *factors = transform[y];
#pragma omp simd
            for (size_t i = 0; i < width; i++)
                out[i] = factors[0] * taps[x][0][i] + factors[1] * taps[x][1][i] +
                         factors[2] * taps[x][2][i];
        }
}

void winograd_load(convolution *layer, const filter_bank *filters) {
    float transform[PATCH_SIDE][FILTER_SIDE];
    filter_transform(transform);
    PARALLEL_FOR
    for (size_t first = 0; first < layer->shape.outputs; first += layer->weights.width)
        for (size_t input = 0; input < layer->shape.inputs; input++)
            load_filters(layer, filters, input, first, transform);
}

/* A block of tiles at a time is transformed, multiplied, and transformed back. Blocks run across
 * images, so that small maps share a pass over the weights. */

typedef struct {
    size_t first, tiles;
    size_t stride; /* from one point to the next */
    /* Each point has panels of (inputs, tile_rows), and then products (tiles, outputs). These
     * overwrite the panels of the line of points before, while that is still in cache. */
    float *panels, *products;
    float *filters; /* two panels of weights, for a point and its negative */
} tile_block;

/* Enough to pay for finishing the filters and fetching them; more would leave the L3 cache. It is a
 * multiple of every microkernel's tile_rows. */
enum { BLOCK_TILES = 96 };

/* The odd line spreads the points over the cache's sets. */
static size_t point_stride(convolution_shape shape) {
    return BLOCK_TILES * max_size(shape.inputs, shape.outputs) + LINE_FLOATS;
}

size_t winograd_scratch_size(const kernel_set *kernels, convolution_shape shape) {
    return shape.inputs + (PATCH_POINTS + PATCH_SIDE) * point_stride(shape) +
           2 * shape.inputs * kernels->tile_columns + PANEL_SLACK;
}

/* Tiles are numbered by image, then in reading order. */
static size_t locate_tile(convolution_shape shape, size_t tile, size_t *top, size_t *left) {
    const size_t across = shape.side / TILE_SIDE;
    *left = tile % across * TILE_SIDE;
    *top = tile / across % across * TILE_SIDE;
    return tile / (across * across);
}

size_t winograd_ring_rows(const kernel_set *kernels, convolution_shape shape) {
    return divide_up(kernels->tile_rows - 1, shape.side / TILE_SIDE) * TILE_SIDE + PATCH_SIDE;
}

static void find_patch(convolution_shape shape, const input_rows *in, const float *zeros,
                       size_t tile, const float *pixels[PATCH_POINTS]) {
    size_t top, left;
    const size_t image = locate_tile(shape, tile, &top, &left);
    if (in->make_rows)
        in->make_rows(in->maker, min_size(top + PATCH_SIDE - 1, shape.side));
    for (size_t y = top - 1; y != top + PATCH_SIDE - 1; y++) { /* −1 wraps, and so is outside */
        const float *row =
            in->pixels + (image * shape.side + y) % in->rows * shape.side * shape.inputs;
        for (size_t x = left - 1; x != left + PATCH_SIDE - 1; x++)
            *pixels++ = y < shape.side && x < shape.side ? row + x * shape.inputs : zeros;
    }
}

/* Patches take a row of tiles from left to right, and the fetching goes in the order of memory, so
 * it keeps a patch's rows in front. */
static const float *pixels_ahead(convolution_shape shape, const input_rows *in, size_t tile) {
    const size_t pixel = tile * TILE_PIXELS + PATCH_SIDE * shape.side;
    return in->pixels + pixel % (in->rows * shape.side) * shape.inputs;
}

/* A short last panel is filled up with copies of the last tile. */
static void transform_inputs(const kernel_set *kernels, convolution_shape shape,
                             const input_rows *in, const float *zeros, tile_block block) {
    for (size_t top = 0; top < block.tiles; top += kernels->tile_rows) {
        const float *pixels[MAX_TILE_ROWS * PATCH_POINTS];
        for (size_t row = 0; row < kernels->tile_rows; row++)
            find_patch(shape, in, zeros, block.first + min_size(top + row, block.tiles - 1),
                       pixels + row * PATCH_POINTS);
        kernels->vector->winograd_input(
            pixels, kernels->tile_rows, shape.inputs, block.panels + top * shape.inputs,
            block.stride, pixels_ahead(shape, in, block.first + top + kernels->tile_rows));
    }
}

/* The nine points of line y, for the outputs from `first` on. Behind the products come the next
 * call's taps, and this call's share of the next line's panels. */
static void multiply_line(const kernel_set *kernels, const convolution *layer, size_t y,
                          size_t first, float transform[PATCH_SIDE][FILTER_SIDE],
                          tile_block block) {
    const size_t inputs = layer->shape.inputs, outputs = layer->shape.outputs;
    const size_t panel_size = inputs * layer->weights.width;
    const float *taps = taps_at(layer, y, first);
    const size_t steps = PATCH_SIDE * divide_up(block.tiles, kernels->tile_rows);
    prefetcher next_taps =
        prefetch_over(taps + FILTER_SIDE * panel_size, FILTER_SIDE * panel_size, steps);
    const size_t share = PATCH_SIDE * block.stride / outputs;
    prefetcher next_line = prefetch_over(
        block.panels + (y + 1) % PATCH_SIDE * PATCH_SIDE * block.stride + first * share,
        layer->weights.width * share, steps);
    for (size_t x = 0; x < PATCH_SIDE; x++) {
        const float *filters = block.filters + x % 2 * panel_size;
        if (x == PATCH_SIDE - 1) /* at infinity, only the last tap counts */
            filters = taps + (FILTER_SIDE - 1) * panel_size;
        else if (x % 2 == 0)
            kernels->vector->winograd_filters(taps, panel_size, transform[x], block.filters);
        const size_t point = (y * PATCH_SIDE + x) * block.stride;
        for (size_t top = 0; top < block.tiles; top += kernels->tile_rows) {
            prefetch_step(&next_taps);
            prefetch_step(&next_line);
            multiply_tile(kernels, inputs, block.panels + point + top * inputs, filters,
                          block.products + point + top * outputs + first, outputs);
        }
    }
}

static void transform_outputs(const kernel_set *kernels, const convolution *layer, tile_block block,
                              convolution_maps maps) {
    const convolution_shape shape = layer->shape;
    for (size_t tile = 0; tile < block.tiles; tile++) {
        tile_target target = {.side = shape.side, .pooled = shape.pooled, .linear = shape.linear};
        const size_t image = locate_tile(shape, block.first + tile, &target.top, &target.left);
        const size_t start = image * convolution_output_size(shape);
        target.image = maps.out + start;
        target.addend = maps.addend ? maps.addend + start : NULL;
        kernels->vector->winograd_output(block.products + tile * shape.outputs, block.stride,
                                         layer->bias, shape.outputs, &target);
    }
}

void winograd_run(const kernel_set *kernels, const convolution *layer, const input_rows *in,
                  convolution_maps maps, float *scratch) {
    const convolution_shape shape = layer->shape;
    const size_t total = maps.images * (shape.side / TILE_SIDE) * (shape.side / TILE_SIDE);
    /* scratch: a pixel of zeros, one spare line of points, the 81 points, and the filters. */
    const float *zeros = memset(scratch, 0, shape.inputs * sizeof(float));
    tile_block block = {.stride = point_stride(shape), .products = scratch + shape.inputs};
    block.panels = block.products + PATCH_SIDE * block.stride;
    block.filters = block.panels + PATCH_POINTS * block.stride;
    float transform[PATCH_SIDE][FILTER_SIDE];
    filter_transform(transform);

    for (; block.first < total; block.first += block.tiles) {
        block.tiles = min_size(BLOCK_TILES, total - block.first);
        transform_inputs(kernels, shape, in, zeros, block);
        for (size_t y = 0; y < PATCH_SIDE; y++)
            for (size_t first = 0; first < shape.outputs; first += layer->weights.width)
                multiply_line(kernels, layer, y, first, transform, block);
        transform_outputs(kernels, layer, block, maps);
    }
}
