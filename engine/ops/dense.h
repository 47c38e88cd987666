/* Dense × dense products on BLIS's microkernel, against weights that are packed once. */
#ifndef HEED_ENGINE_OPS_DENSE_H
#define HEED_ENGINE_OPS_DENSE_H

#include "engine/kernels/kernels.h"
#include "engine/ops/panels.h"

/* Rows of floats, each aligned to a cache line. */
typedef struct {
    float *data;
    size_t count, stride;
} dense_rows;

/* The floats of scratch space that dense_multiply needs. */
size_t dense_scratch_size(const kernel_set *kernels, size_t rows, size_t depth);

/* out (rows, columns) = in (rows, depth) × weights (depth, columns). `out` may be `in`.
 *
 * Depth is a multiple of 16, and the weights' panels are tile_columns wide. Only whole tiles are
 * computed, so both operands need room up to the next one; in return, a row's result does not
 * depend on its place or its neighbours. */
void dense_multiply(const kernel_set *kernels, dense_rows in, const panel_matrix *weights,
                    dense_rows out, float *scratch);

#endif
