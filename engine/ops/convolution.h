/* Convolution with zero padding, on square maps stored as (side, side, channels); and its backward
 * pass, which is another convolution.
 *
 * A 3×3 filter with a stride of 1 goes by Winograd's method (winograd.h), and any other layer, or
 * one with only a few inputs, directly (direct.h). */
#ifndef HEED_ENGINE_OPS_CONVOLUTION_H
#define HEED_ENGINE_OPS_CONVOLUTION_H

#include "engine/kernels/kernels.h"
#include "engine/ops/panels.h"

/* Outputs are a multiple of 64. For Winograd's method the side is a multiple of 7, and inputs are a
 * multiple of 16. */
typedef struct {
    size_t side, inputs, outputs; /* of a strided layer's two sides, the larger */
    size_t filter_side, stride;   /* an odd number up to 7; and 1 or 2 */
    bool linear;                  /* no ReLU follows */
    bool pooled;                  /* 2×2 max pooling follows; only by Winograd's method */
    bool reversed;                /* from convolution_reverse */
} convolution_shape;

/* A layer's parameters in any layout: a weight is at
 * weights[output · output_stride + input · input_stride + tap · tap_stride]. */
typedef struct {
    const unaligned_float *weights, *bias;
    size_t output_stride, input_stride, tap_stride;
} filter_bank;

typedef struct {
    convolution_shape shape;
    panel_matrix weights; /* (inputs, 9 · 3 · outputs), or (taps · inputs, outputs) if direct */
    float *bias;          /* (outputs); zeros in a reversed layer */
} convolution;

/* out = relu(convolution(in) + bias + addend), for consecutive images. */
typedef struct {
    size_t images;
    const float *in;
    float *out;
    const float *addend; /* NULL, or shaped as `out`, which it may be; not with pooling */
} convolution_maps;

/* The layer that takes the gradients by this one's sums to those by its input. */
convolution_shape convolution_reverse(convolution_shape shape);

/* Allocates a layer. Check the arena, then load it. */
convolution convolution_create(arena *owner, const kernel_set *kernels, convolution_shape shape);

/* Transforms and packs the parameters. A reversed layer takes those of the forward one. */
void convolution_load(convolution *layer, const filter_bank *filters);

size_t convolution_input_side(convolution_shape shape);

/* Before any pooling. */
size_t convolution_output_side(convolution_shape shape);

/* Floats in one image's output. */
size_t convolution_output_size(convolution_shape shape);

size_t convolution_scratch_size(const kernel_set *kernels, convolution_shape shape);

/* An image's result does not depend on the others. */
void convolution_run(const kernel_set *kernels, const convolution *layer, convolution_maps maps,
                     float *scratch);

size_t convolution_pair_scratch_size(const kernel_set *kernels, convolution_shape first,
                                     convolution_shape second);

/* Runs one image through a direct layer with a stride of 1 and then one of Winograd's, with the
 * same result as two calls. The map between them, a network's largest, passes through the cache a
 * few rows at a time. */
void convolution_run_pair(const kernel_set *kernels, const convolution *first,
                          const convolution *second, const float *image, float *out,
                          float *scratch);

#endif
