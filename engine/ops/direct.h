/* Convolution by its definition, for the layers that Winograd's method does not suit. */
#ifndef HEED_ENGINE_OPS_DIRECT_H
#define HEED_ENGINE_OPS_DIRECT_H

#include "engine/ops/convolution.h"

/* Fills layer->weights (taps · inputs, outputs). */
void direct_load(convolution *layer, const filter_bank *filters);

size_t direct_scratch_size(convolution_shape shape);

void direct_run(const kernel_set *kernels, const convolution *layer, convolution_maps maps,
                float *scratch);

/* Copies images within a border of zeros. Scratch space has room for one at least. */
void direct_pad(convolution_shape shape, const float *in, size_t images, float *out);

/* Row y of the output for a padded image, with a stride of 1. */
void direct_run_row(const kernel_set *kernels, const convolution *layer, const float *padded,
                    size_t y, float *out);

#endif
