/* A network on a few images. Packing a gibibyte of weights would take longer than using them, so
 * each convolution is packed, run and dropped in turn, and the dense layers are read where they
 * lie. */
#ifndef HEED_MODELS_BACKBONE_UNPACKED_H
#define HEED_MODELS_BACKBONE_UNPACKED_H

#include "models/backbone/trunk.h"

/* Whether the unpacked forward pass is the quicker way. It needs each unit's weights side by side,
 * as PyTorch has them and Keras has not. */
bool unpacked_forward_suits(const weights_file *weights, size_t images);

/* pixels (images) → logits (images, 1000). `gain` has z's shape, or is NULL. */
heed_status unpacked_forward(const weights_file *weights, const input_pixels *pixels, size_t images,
                             const float *gain, const heed_runtime *runtime, float *logits,
                             heed_error *error);

#endif
