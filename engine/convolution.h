/* 3×3 convolution with zero padding, bias, ReLU and optional 2×2 max pooling, on square images
 * stored as (side, side, channels).
 *
 * Winograd's F(7×7, 3×3) turns it into 81 matrix products, with 5.4 times fewer multiplications.
 * Tiles of 7 cover every map from 224 down to 14 exactly, where the usual F(6×6) spends a fifth
 * of its work on padding and larger patches. Layers with only a few inputs run directly. */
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
    panel_matrix weights; /* (inputs, 81 · outputs), or (taps · inputs, outputs) if direct */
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

#endif
