#include "engine/ops/convolution.h"

#include "engine/ops/direct.h"
#include "engine/ops/winograd.h"
#include "engine/sched/replicas.h"

#include <string.h>

static bool is_direct(convolution_shape shape) {
    return shape.filter_side != FILTER_SIDE || shape.stride != 1 || shape.inputs < LINE_FLOATS;
}

convolution_shape convolution_reverse(convolution_shape shape) {
    return (convolution_shape){shape.side,   shape.outputs,  shape.inputs,    shape.filter_side,
                               shape.stride, .linear = true, .reversed = true};
}

convolution convolution_create(arena *owner, const kernel_set *kernels, convolution_shape shape) {
    const size_t taps = shape.filter_side * shape.filter_side;
    const panel_matrix weights = is_direct(shape)
                                     ? panels_create(owner, taps * shape.inputs, shape.outputs,
                                                     kernels->vector->direct_width)
                                     : winograd_weights(owner, kernels, shape);
    return (convolution){shape, weights, ARENA_NEW(owner, float, shape.outputs)};
}

void convolution_load(convolution *layer, const filter_bank *filters) {
    filter_bank turned = *filters;
    if (layer->shape.reversed) {
        turned.input_stride = filters->output_stride;
        turned.output_stride = filters->input_stride;
    } else {
        memcpy(layer->bias, filters->bias, layer->shape.outputs * sizeof(float));
    }
    (is_direct(layer->shape) ? direct_load : winograd_load)(layer, &turned);
}

size_t convolution_input_side(convolution_shape shape) {
    return shape.reversed ? shape.side / shape.stride : shape.side;
}

size_t convolution_output_side(convolution_shape shape) {
    return shape.reversed ? shape.side : shape.side / shape.stride;
}

size_t convolution_output_size(convolution_shape shape) {
    const size_t side = convolution_output_side(shape) / (shape.pooled ? 2 : 1);
    return side * side * shape.outputs;
}

size_t convolution_scratch_size(const kernel_set *kernels, convolution_shape shape) {
    return is_direct(shape) ? direct_scratch_size(shape) : winograd_scratch_size(kernels, shape);
}

static convolution nearest(const convolution *layer) {
    return (convolution){layer->shape, panels_nearest(&layer->weights), layer->bias};
}

void convolution_run(const kernel_set *kernels, const convolution *layer, convolution_maps maps,
                     float *scratch) {
    const convolution near = nearest(layer);
    if (is_direct(near.shape))
        direct_run(kernels, &near, maps, scratch);
    else
        winograd_run(kernels, &near, &(input_rows){maps.in, maps.images * near.shape.side}, maps,
                     scratch);
}

/* Pairs */

typedef struct {
    const kernel_set *kernels;
    const convolution *layer;
    float *padded, *ring; /* the ring is (rows_kept, side, outputs) */
    size_t rows_kept, rows_made;
} row_maker;

static void make_rows(void *state, size_t end) {
    row_maker *maker = state;
    const size_t row_size = maker->layer->shape.side * maker->layer->shape.outputs;
    for (; maker->rows_made < end; maker->rows_made++)
        direct_run_row(maker->kernels, maker->layer, maker->padded, maker->rows_made,
                       maker->ring + maker->rows_made % maker->rows_kept * row_size);
}

static size_t ring_size(const kernel_set *kernels, convolution_shape shape) {
    return winograd_ring_rows(kernels, shape) * shape.side * shape.inputs;
}

size_t convolution_pair_scratch_size(const kernel_set *kernels, convolution_shape first,
                                     convolution_shape second) {
    return ring_size(kernels, second) + winograd_scratch_size(kernels, second) +
           direct_scratch_size(first);
}

void convolution_run_pair(const kernel_set *kernels, const convolution *first,
                          const convolution *second, const float *image, float *out,
                          float *scratch) {
    float *ring = scratch, *rest = ring + ring_size(kernels, second->shape);
    const convolution near[] = {nearest(first), nearest(second)};
    row_maker maker = {kernels, &near[0], rest + winograd_scratch_size(kernels, second->shape),
                       ring, winograd_ring_rows(kernels, second->shape)};
    direct_pad(first->shape, image, 1, maker.padded);
    winograd_run(kernels, &near[1], &(input_rows){ring, maker.rows_kept, make_rows, &maker},
                 (convolution_maps){1, .out = out}, rest);
}
