/* Convolution by Winograd's F(7×7, 3×3): 81 matrix products, with 5.4 times fewer multiplications.
 *
 * Tiles of 7 cover every map from 224 down to 7 exactly, where the usual F(6×6) spends a fifth of
 * its work on padding and larger patches. Filters are stored transformed along y only, and along x
 * as they are used. That takes a third of the memory, and of the traffic to it, which is what
 * limits a server's many cores. */
#ifndef HEED_ENGINE_OPS_WINOGRAD_H
#define HEED_ENGINE_OPS_WINOGRAD_H

#include "engine/ops/convolution.h"

enum { FILTER_SIDE = 3, FILTER_TAPS = FILTER_SIDE * FILTER_SIDE };

/* Panels of (inputs, tile_columns): for each of 9 points along y, for each panel's worth of
 * outputs, the three taps along x. */
panel_matrix winograd_weights(arena *owner, const kernel_set *kernels, convolution_shape shape);

void winograd_load(convolution *layer, const filter_bank *filters);

size_t winograd_scratch_size(const kernel_set *kernels, convolution_shape shape);

/* A layer's input: whole images, or a ring of the latest rows of one that is made on demand. */
typedef struct {
    const float *pixels; /* (rows, side, inputs); row r is at r mod rows */
    size_t rows;
    void (*make_rows)(void *maker, size_t end); /* all before `end`; NULL if they are there */
    void *maker;
} input_rows;

/* The rows that a ring needs. */
size_t winograd_ring_rows(const kernel_set *kernels, convolution_shape shape);

/* Reads `in` in place of maps.in. */
void winograd_run(const kernel_set *kernels, const convolution *layer, const input_rows *in,
                  convolution_maps maps, float *scratch);

#endif
