/* 3×3 convolution with zero padding, bias, ReLU and optional 2×2 max pooling, on square images
 * stored as (side, side, channels). Layers with only a few inputs run directly, and the others
 * through engine/winograd.h. */
#ifndef HEED_ENGINE_CONVOLUTION_H
#define HEED_ENGINE_CONVOLUTION_H

#include "engine/kernels.h"
#include "engine/panels.h"

enum { FILTER_SIDE = 3, FILTER_TAPS = FILTER_SIDE * FILTER_SIDE };

/* The side is a multiple of 7 (of 14 if pooled), and outputs are a multiple of 32. Inputs are a
 * multiple of 16, or else at most 3 with no pooling. */
typedef struct {
    size_t side, inputs, outputs;
    bool pooled;
} convolution_shape;

/* A layer's parameters in any layout: a weight is at
 * weights[output · output_stride + input · input_stride + tap · tap_stride]. */
typedef struct {
    const unaligned_float *weights, *bias;
    size_t output_stride, input_stride, tap_stride;
} filter_bank;

typedef struct {
    convolution_shape shape;
    panel_matrix weights; /* (taps · inputs, outputs) if direct, or else winograd_weights */
    float *bias;
} convolution;

/* Allocates a layer. Check the arena, then load it. */
convolution convolution_create(arena *owner, const kernel_set *kernels, convolution_shape shape);

/* Transforms and packs the parameters. */
void convolution_load(convolution *layer, const filter_bank *filters);

/* Floats in one image's output. */
size_t convolution_output_size(convolution_shape shape);

size_t convolution_scratch_size(const kernel_set *kernels, convolution_shape shape);

/* Runs `images` consecutive images. An image's result does not depend on the others. */
void convolution_run(const kernel_set *kernels, const convolution *layer, const float *in,
                     size_t images, float *out, float *scratch);

size_t convolution_pair_scratch_size(const kernel_set *kernels, convolution_shape first,
                                     convolution_shape second);

/* Runs one image through a layer with few inputs and then one with many, with the same result as
 * two calls. The map between them, a network's largest, passes through the cache a few rows at a
 * time. */
void convolution_run_pair(const kernel_set *kernels, const convolution *first,
                          const convolution *second, const float *image, float *out,
                          float *scratch);

#endif
