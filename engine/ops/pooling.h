/* Max pooling and its backward pass, on maps (side, side, channels) that have been through a ReLU.
 * Channels are a multiple of 64. */
#ifndef HEED_ENGINE_OPS_POOLING_H
#define HEED_ENGINE_OPS_POOLING_H

#include "engine/kernels/kernels.h"

typedef struct {
    size_t images, side, channels; /* before pooling */
} pooled_maps;

/* Halves the side, with windows of 2×2, or of 3×3 and padding. Unless NULL, `relu_mask` gets a bit
 * for each value of each window, which is set for the first of its largest, if that is positive. */
void max_pool(const kernel_set *kernels, pooled_maps maps, size_t window, const float *in,
              float *out, uint64_t *relu_mask);

/* Passes gradients back through windows of 2×2 and their ReLU. */
void max_unpool(const kernel_set *kernels, pooled_maps maps, const float *gradients,
                const uint64_t *relu_mask, float *out);

#endif
